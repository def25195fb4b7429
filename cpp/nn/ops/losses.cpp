// Each loss finds its gradient in the same pass as its value.
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/functions.h"
#include "kernels/softmax.h"
#include "nn/ops.h"

namespace nextword::nn {
namespace {

using V = kernels::Vector<float>;

Tensor mean_loss(const Tensor& x, const Pooled<float>& sums, Index count, Pooled<float> gradient) {
  const Tensor loss = make_tensor({});
  const double total = std::accumulate(sums.data(), sums.data() + sums.size(), 0.0);
  *loss->data() = static_cast<float>(total / static_cast<double>(count));
  return record(loss, {x}, [x, d = std::move(gradient)](const Variable&, Pooled<float> dy) mutable {
    pass_scaled(x, std::move(d), dy[0]);
  });
}

// terms(x, target) gives an element's loss and its slope.
template <typename Function>
Tensor elementwise_loss(const Tensor& x, const Tensor& targets, Function terms) {
  constexpr Index kBlock = 4096;
  if (x->shape() != targets->shape()) {
    fail("predictions of shape ", describe(x->shape()), " for targets of shape ",
         describe(targets->shape()));
  }
  const Index size = x->size();
  const float scale = 1 / static_cast<float>(size);
  Pooled<float> sums(ceil_div(size, kBlock)), gradient(size);
  parallel_for(sums.size(), 4, context().threads, [&](Index begin, Index end) {
    for (Index at = begin * kBlock; at < end * kBlock; at += kBlock) {
      const float *predicted = x->data() + at, *wanted = targets->data() + at;
      float* slopes = gradient.data() + at;
      V sum{};
      kernels::for_lanes<float>(std::min(kBlock, size - at), [&](Index i, int n) {
        const auto [loss, slope] =
            terms(kernels::load(predicted + i, n), kernels::load(wanted + i, n));
        sum += kernels::keep_first(loss, n, 0.0f);
        kernels::store(slopes + i, scale * slope, n);
      });
      sums[at / kBlock] = kernels::sum_lanes(sum);
    }
  });
  return mean_loss(x, sums, size, std::move(gradient));
}

struct Terms {
  V loss, slope;
};

}  // namespace

Tensor squared_error(const Tensor& x, const Tensor& targets) {
  return elementwise_loss(x, targets,
                          [](V p, V y) { return Terms{(p - y) * (p - y), 2 * (p - y)}; });
}

Tensor absolute_error(const Tensor& x, const Tensor& targets) {
  return elementwise_loss(x, targets, [](V p, V y) {
    const V one = kernels::broadcast(1.0f), sign = p > y ? one : p < y ? -one : V{};
    return Terms{sign * (p - y), sign};
  });
}

// -y log s(z) - (1 - y) log(1 - s(z)) = max(z, 0) - z y + log(1 + exp(-|z|))
Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets) {
  return elementwise_loss(logits, targets, [](V z, V y) {
    const V small = kernels::exp(z > 0 ? -z : z);
    return Terms{(z > 0 ? z : V{}) - z * y + kernels::log1p_below_one(small),
                 (z > 0 ? kernels::broadcast(1.0f) : small) / (1 + small) - y};
  });
}

Tensor cross_entropy(const Tensor& logits, Ids targets) {
  const Index rows = logits->rows();
  Pooled<float> losses(rows), gradient;
  if (recorded({logits})) gradient = Pooled<float>(logits->size());
  kernels::cross_entropy<float>(logits->matrix(), targets, losses.data(),
                                logits->matrix(gradient.data()), 1 / static_cast<float>(rows),
                                context().threads);
  return mean_loss(logits, losses, rows, std::move(gradient));
}

}  // namespace nextword::nn
