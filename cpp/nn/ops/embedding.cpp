#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/copy.h"
#include "nn/ops.h"

namespace nextword::nn {

Tensor embedding(const Tensor& table, Ids ids, Shape shape) {
  require(table->rank() >= 1, "a single number has no rows to look up");
  require(element_count(shape) == std::ssize(ids), "the ids do not fill their shape");
  const Index rows = table->shape()[0];
  for (const std::int32_t id : ids) {
    require(id >= 0 && id < rows, "id ", id, " is outside a table of ", rows, " rows");
  }
  const Index width = table->size() / std::max<Index>(rows, 1);
  shape.insert(shape.end(), table->shape().begin() + 1, table->shape().end());
  const Tensor result = make_tensor(std::move(shape));
  const Index grain = ceil_div(kernels::kStreamGrain, width + 1);
  parallel_for(std::ssize(ids), grain, context().threads, [&](Index begin, Index end) {
    constexpr Index kAhead = 4;
    for (Index i = begin; i < end; ++i) {
      if (i + kAhead < end) __builtin_prefetch(table->data() + ids[i + kAhead] * width);
      std::copy_n(table->data() + ids[i] * width, width, result->data() + i * width);
    }
  });

  if (!recorded({table})) return result;
  return record(result, {table},
                [=, kept = std::vector(ids.begin(), ids.end())](const Variable&, Pooled<float> dy) {
                  table->gradient.add_rows(kept, dy.data(), width, table->size());
                });
}

}  // namespace nextword::nn
