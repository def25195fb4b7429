#include <array>
#include <numeric>

#include "base/errors.h"
#include "kernels/output_layer.h"
#include "nn/ops.h"

namespace nextword::nn {

// The gradients are found with the loss, while each chunk's probabilities are still in cache.
OutputLoss output_loss(const Tensor& hidden, const Tensor& weights, const Tensor& bias,
                       Ids targets) {
  if (weights->rank() != 2 || bias->shape() != Shape{weights->rows()}) {
    fail("the weights must be (classes, width) and the bias (classes,), not ",
         describe(weights->shape()), " and ", describe(bias->shape()));
  }
  const bool training = recorded({hidden, weights, bias});
  const std::array<Tensor, 3> arguments{hidden, weights, bias};
  std::array<Pooled<float>, 3> d;
  for (int i = 0; training && i < 3; ++i) d[i] = Pooled<float>(arguments[i]->size());
  const kernels::OutputGradients gradients{d[0].data(), d[1].data(), d[2].data()};

  const Index tokens = hidden->rows();
  const Tensor log_probs = make_tensor({tokens}), loss = make_tensor({});
  kernels::output_layer({hidden->matrix(), weights->matrix(), bias->data(), targets},
                        log_probs->data(), training ? &gradients : nullptr, context().threads);
  const double total = std::accumulate(log_probs->data(), log_probs->data() + tokens, 0.0);
  *loss->data() = static_cast<float>(-total / static_cast<double>(tokens));

  record(loss, {hidden, weights, bias},
         [arguments, d = std::move(d)](const Variable&, Pooled<float> dy) mutable {
           for (int i = 0; i < 3; ++i) pass_scaled(arguments[i], std::move(d[i]), dy[0]);
         });
  return {loss, log_probs};
}

}  // namespace nextword::nn
