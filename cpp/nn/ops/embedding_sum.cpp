#include <algorithm>
#include <bit>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/copy.h"
#include "kernels/lanes.h"
#include "nn/ops.h"

namespace nextword::nn {
namespace {

void add_row(const float* source, float* target, Index width) {
  kernels::for_lanes<float>(width, [=](Index j, int n) {
    kernels::store(target + j, kernels::load(target + j, n) + kernels::load(source + j, n), n);
  });
}

// The distinct ids in rising order, and each one's place among them. Most ids repeat, so a bit
// for each row of the table is much quicker than sorting them.
class UsedRows {
 public:
  UsedRows(Ids ids, Index table_rows) : bits_(ceil_div(table_rows, 64)), before_(bits_.size()) {
    for (const std::int32_t id : ids) {
      if (id >= 0) bits_[id / 64] |= std::uint64_t{1} << id % 64;
    }
    for (std::int32_t word = 0; word < std::ssize(bits_); ++word) {
      before_[word] = static_cast<std::int32_t>(rows.size());
      for (std::uint64_t left = bits_[word]; left != 0; left &= left - 1) {
        rows.push_back(word * 64 + std::countr_zero(left));
      }
    }
  }

  Index place(std::int32_t id) const {
    return before_[id / 64] + std::popcount(bits_[id / 64] & ((std::uint64_t{1} << id % 64) - 1));
  }

  std::vector<std::int32_t> rows;

 private:
  std::vector<std::uint64_t> bits_;
  std::vector<std::int32_t> before_;
};

}  // namespace

Tensor embedding_sum(const Tensor& table, Ids ids, Shape shape) {
  require(table->rank() == 2 && !shape.empty() && element_count(shape) == std::ssize(ids),
          "cannot sum the rows of ", describe(table->shape()), " for ids of ", describe(shape));
  const Index rows = table->rows(), width = table->cols(), terms = shape.back();
  const std::int32_t highest = ids.empty() ? -1 : std::ranges::max(ids);
  require(highest < rows, "id ", highest, " is outside a table of ", rows, " rows");
  shape.back() = width;
  const Tensor result = make_tensor(std::move(shape));
  const Index sums = result->rows(), grain = ceil_div(kernels::kStreamGrain, terms * width + 1);
  parallel_for(sums, grain, context().threads, [&](Index begin, Index end) {
    std::fill(result->data() + begin * width, result->data() + end * width, 0.0f);
    constexpr Index kAhead = 4, kLine = 16;
    for (Index i = begin; i < end; ++i) {
      for (const std::int32_t id : ids.subspan(std::min(i + kAhead, end - 1) * terms, terms)) {
        for (Index j = 0; j < width && id >= 0; j += kLine)
          __builtin_prefetch(table->data() + id * width + j);
      }
      for (const std::int32_t id : ids.subspan(i * terms, terms)) {
        if (id >= 0) add_row(table->data() + id * width, result->data() + i * width, width);
      }
    }
  });

  if (!recorded({table})) return result;
  return record(result, {table},
                [=, kept = std::vector(ids.begin(), ids.end())](const Variable&, Pooled<float> dy) {
                  const UsedRows used(kept, rows);
                  const Pooled<float> totals(std::ssize(used.rows) * width);
                  std::fill_n(totals.data(), totals.size(), 0.0f);
                  for (Index i = 0; i < sums; ++i) {
                    for (const std::int32_t id : Ids(kept).subspan(i * terms, terms)) {
                      if (id >= 0) add_row(&dy[i * width], &totals[used.place(id) * width], width);
                    }
                  }
                  table->gradient.add_rows(used.rows, totals.data(), width, table->size());
                });
}

}  // namespace nextword::nn
