// The differentiable operations. Each has a file in ops/, with its forward and backward passes.
// A null tensor stands for an optional argument that is absent.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "kernels/activation.h"
#include "nn/tensor.h"

namespace nextword::nn {

using kernels::Activation;
using Ids = std::span<const std::int32_t>;

// f(x W + b) over the last axis of x. `weights` is inputs x outputs, or the transpose of that.
Tensor dense(const Tensor& x, const Tensor& weights, const Tensor& bias, Activation f,
             bool transposed);

// The rows of `table` that `ids`, an array of shape `shape`, names.
Tensor embedding(const Tensor& table, Ids ids, Shape shape);

// Zeroes each element with chance `rate`, and scales the rest to keep the mean. With `shared`,
// one mask serves every index of the first axis (Gal and Ghahramani 2016).
Tensor dropout(const Tensor& x, float rate, std::uint64_t seed, bool shared);

// The hidden states and the cells of an LSTM, each steps x batch x units. `inputs` is x W + b,
// steps x batch x (4 * units); `kinds` holds a kernels::StepKind for each step of each sequence,
// or is empty; the first states are batch x units.
std::pair<Tensor, Tensor> lstm(const Tensor& inputs, const Tensor& weights,
                               const Tensor& first_hidden, const Tensor& first_cell,
                               std::span<const std::uint8_t> kinds);

// log_softmax(hidden W' + b)[target] for each row of `hidden`, and the mean of its negative.
// `weights` is classes x width. Only the mean has a gradient.
struct OutputLoss {
  Tensor loss, log_probs;
};
OutputLoss output_loss(const Tensor& hidden, const Tensor& weights, const Tensor& bias,
                       Ids targets);

// Over the last axis.
Tensor softmax(const Tensor& x);
Tensor log_softmax(const Tensor& x);

}  // namespace nextword::nn
