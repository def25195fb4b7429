#include "kernels/softmax.h"

#include "base/parallel.h"
#include "kernels/copy.h"
#include "kernels/functions.h"
#include "nn/ops.h"

namespace nextword::nn {
namespace {

using kernels::load;
using V = kernels::Vector<float>;

// In each row, dy = slope(y, dy, the row's sum of term(y, dy)).
template <typename Term, typename Slope>
void through_rows(const Variable& y, float* dy, const Term& term, const Slope& slope) {
  const Index cols = y.cols(), grain = ceil_div(kernels::kStreamGrain, cols + 64);
  parallel_for(y.rows(), grain, context().threads, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const float* row = y.data() + i * cols;
      float* d = dy + i * cols;
      V sums{};
      kernels::for_lanes<float>(
          cols, [&](Index j, int n) { sums += term(load(row + j, n), load(d + j, n)); });
      const float sum = kernels::sum_lanes(sums);
      kernels::for_lanes<float>(cols, [&](Index j, int n) {
        kernels::store(d + j, slope(load(row + j, n), load(d + j, n), sum), n);
      });
    }
  });
}

}  // namespace

Tensor softmax(const Tensor& x) {
  const Tensor result = make_tensor(x->shape());
  kernels::softmax<float>(x->matrix(), result->matrix(), context().threads);

  // dx = y * (dy - sum(y * dy))
  return record(result, {x}, [=](const Variable& y, Pooled<float> dy) {
    through_rows(
        y, dy.data(), [](V p, V d) { return p * d; },
        [](V p, V d, float sum) { return p * (d - sum); });
    x->gradient.add(std::move(dy));
  });
}

Tensor log_softmax(const Tensor& x) {
  const Tensor result = make_tensor(x->shape());
  kernels::log_softmax<float>(x->matrix(), result->matrix(), context().threads);

  // dx = dy - exp(y) * sum(dy)
  return record(result, {x}, [=](const Variable& y, Pooled<float> dy) {
    through_rows(
        y, dy.data(), [](V, V d) { return d; },
        [](V log_p, V d, float sum) { return d - kernels::exp(log_p) * sum; });
    x->gradient.add(std::move(dy));
  });
}

}  // namespace nextword::nn
