#include "kernels/sparse_matmul.h"

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "kernels/lanes.h"
#include "kernels/matmul.h"
#include "kernels/panels.h"

namespace nextword::kernels {
namespace {

constexpr int kMaxVectors = 8;  // enough independent sums to hide a multiply-add's latency
constexpr Index kMaxWidth = kMaxVectors * kLanes<float>;
constexpr Index kDepth = 64;  // a bit for each of these rows of b, which stay in the first cache

// Skipping zeros costs a load from cache for every multiply-add, where matmul shares one among six.
constexpr double kMaxDensity = 0.33;

// Judges by a few rows, spread over the matrix.
bool is_sparse(Input<float> a) {
  constexpr Index kSamples = 16;
  Index seen = 0, nonzero = 0;
  for (Index i = 0; i < a.rows; i += ceil_div(a.rows, kSamples), seen += a.cols) {
    nonzero += std::count_if(a.row(i), a.row(i) + a.cols, [](float x) { return x != 0; });
  }
  return nonzero < kMaxDensity * seen;
}

// Bit k is set where row[k] is not zero.
std::uint64_t find_nonzero(const float* row, Index size) {
  using Bits = decltype(lane_numbers<float>());
  std::uint64_t found = 0;
  for_lanes<float>(size, [&](Index k, int n) {
    const Bits magnitudes = std::bit_cast<Bits>(load(row + k, n)) & 0x7fffffff;
    found |= std::uint64_t{lanes_above(magnitudes, Bits{})} << k;
  });
  return found;
}

// For an `a` of at most kDepth columns, and a `c` that is kVectors wide. Each row of c is a
// weighted sum of some rows of b.
template <int kVectors>
void add_rows(Input<float> a, Input<float> b, Matrix<float> c, Input<float> start) {
  std::uint64_t next = find_nonzero(a.row(0), a.cols);
  for (Index i = 0; i < c.rows; ++i) {
    // Found a row ahead, so that a wrong guess at the loop's end comes to light early.
    std::uint64_t found =
        std::exchange(next, find_nonzero(a.row(std::min(i + 1, c.rows - 1)), a.cols));
    if (found == 0 && start.data == c.data) continue;
    Vector<float> sums[kVectors];
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) sums[v] = load(start.row(i) + v * kLanes<float>);
    for (; found != 0; found &= found - 1) {
      const int k = std::countr_zero(found);
      const float weight = a.row(i)[k];
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) sums[v] += weight * load(b.row(k) + v * kLanes<float>);
    }
    float* const row = c.row(i);
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) store(row + v * kLanes<float>, sums[v]);
  }
}

constexpr auto kKernels = []<int... kI>(std::integer_sequence<int, kI...>) {
  return std::array{&add_rows<kI + 1>...};
}(std::make_integer_sequence<int, kMaxVectors>());

}  // namespace

void sparse_matmul(Input<float> a, Input<float> b, Matrix<float> c, Input<float> start) {
  if (c.cols % kLanes<float> != 0 || !is_sparse(a)) return matmul<float>(a, b, c, 1, start);
  const Index width = even_block(c.cols, kMaxWidth, kLanes<float>);
  for (Index j = 0; j < c.cols; j += width) {
    const Matrix<float> part = c.col_range(j, std::min(width, c.cols - j));
    for (Index k = 0; k < a.cols; k += kDepth) {
      const Index steps = std::min(kDepth, a.cols - k);
      kKernels[part.cols / kLanes<float> - 1](a.col_range(k, steps),
                                              b.block(k, j, steps, part.cols), part,
                                              k == 0 ? start.col_range(j, part.cols) : part);
    }
  }
}

}  // namespace nextword::kernels
