#include "vectors/sparse_rows.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <utility>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/prefetch.h"
#include "kernels/lanes.h"
#include "kernels/panels.h"
#include "text/ids.h"
#include "vectors/grouping.h"

namespace nextword::vectors {
namespace {

using kernels::Input;
using kernels::kLanes;
using kernels::Matrix;

// The first row of each block of rows that is worth a task, and then the number of rows.
std::vector<Index> cut_into_blocks(std::span<const Index> work) {
  constexpr Index kGrain = 1 << 14;
  std::vector<Index> cuts{0};
  for (Index row = 1; row < std::ssize(work); ++row) {
    if (work[row] - work[cuts.back()] >= kGrain || row + 1 == std::ssize(work)) cuts.push_back(row);
  }
  return cuts;
}

constexpr int kMaxVectors = 8;  // enough independent sums to hide a multiply-add's latency

// One row of the product, for a `b` that is kVectors wide; the last vector may be partial. The
// sums stay in registers, so the time goes on fetching rows of `b`.
template <int kVectors>
void sum_rows(const SparseView& a, Index row, Input<float> b, float* result) {
  constexpr Index kAhead = 8;
  const int last = static_cast<int>(b.cols) - (kVectors - 1) * kLanes<float>;
  const auto lanes = [last](int v) { return v + 1 < kVectors ? kLanes<float> : last; };
  kernels::Vector<float> sums[kVectors] = {};
  for (Index at = a.offsets[row]; at < a.offsets[row + 1]; ++at) {
    const float* coming = b.row(a.columns[std::min(at + kAhead, std::ssize(a.columns) - 1)]);
    const float* term = b.row(a.columns[at]);
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      if (v * simd::kBytes % kCacheLine == 0) prefetch(coming + v * kLanes<float>);
      sums[v] += a.values[at] * kernels::load(term + v * kLanes<float>, lanes(v));
    }
  }
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v) kernels::store(result + v * kLanes<float>, sums[v], lanes(v));
}

constexpr auto kSumRows = []<int... kI>(std::integer_sequence<int, kI...>) {
  return std::array{&sum_rows<kI + 1>...};
}(std::make_integer_sequence<int, kMaxVectors>());

}  // namespace

void SparseView::check() const {
  require(columns.size() == values.size(), columns.size(), " columns cannot have ", values.size(),
          " values");
  require(width >= 0, "a matrix cannot have ", width, " columns");
  text::check_offsets(offsets, std::ssize(columns));
  text::check_ids(columns, width);
}

SparseRows build_rows(std::span<const Index> work, int threads,
                      FunctionRef<void(Index, Entries&, int)> fill) {
  const std::vector<Index> cuts = cut_into_blocks(work);
  std::vector<Entries> blocks(cuts.size() - 1);
  Buffer<Index> offsets(std::ssize(work), 0);
  parallel_tasks(std::ssize(blocks), threads, [&](Index block, int worker) {
    Entries entries;
    for (Index row = cuts[block]; row < cuts[block + 1]; ++row) {
      const Index before = std::ssize(entries.columns);
      fill(row, entries, worker);
      offsets[row + 1] = std::ssize(entries.columns) - before;
    }
    blocks[block] = std::move(entries);
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  const Index size = offsets[offsets.size() - 1];
  SparseRows rows{std::move(offsets), Buffer<std::int32_t>(size), Buffer<float>(size)};
  parallel_tasks(std::ssize(blocks), threads, [&](Index block, int) {
    const Entries entries = std::move(blocks[block]);
    std::ranges::copy(entries.columns, rows.columns.data() + rows.offsets[cuts[block]]);
    std::ranges::copy(entries.values, rows.values.data() + rows.offsets[cuts[block]]);
  });
  return rows;
}

SparseRows transpose(const SparseView& matrix, int threads) {
  require(matrix.height() <= std::numeric_limits<std::int32_t>::max(), matrix.height(),
          " rows are too many to become columns");
  const Grouping grouping(matrix.columns, matrix.width, threads);
  const Index size = std::ssize(matrix.columns);
  SparseRows result{grouping.offsets(), Buffer<std::int32_t>(size), Buffer<float>(size)};
  grouping.for_each_part([&](Index begin, Index end, Index* next) {
    Index row = std::ranges::upper_bound(matrix.offsets, begin) - matrix.offsets.begin() - 1;
    for (Index at = begin; at < end; ++at) {
      while (matrix.offsets[row + 1] <= at) ++row;
      const Index place = next[matrix.columns[at]]++;
      result.columns[place] = static_cast<std::int32_t>(row);
      result.values[place] = matrix.values[at];
    }
  });
  return result;
}

void multiply(const SparseView& a, Input<float> b, Matrix<float> c, int threads,
              Progress& progress) {
  const std::vector<Index> cuts = cut_into_blocks(a.offsets);
  const Index width = kernels::even_block(b.cols, kMaxVectors * kLanes<float>, kLanes<float>);
  parallel_tasks(std::ssize(cuts) - 1, threads, [&](Index block, int) {
    for (Index j = 0; j < b.cols; j += width) {
      const Input<float> part = b.col_range(j, std::min(width, b.cols - j));
      const auto sum = kSumRows[ceil_div(part.cols, kLanes<float>) - 1];
      for (Index row = cuts[block]; row < cuts[block + 1]; ++row) sum(a, row, part, c.row(row) + j);
    }
    progress.advance(cuts[block + 1] - cuts[block]);
  });
}

}  // namespace nextword::vectors
