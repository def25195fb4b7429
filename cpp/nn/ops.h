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

// The same values as a constant, laid out for `dense` and the cells to multiply by, at
// the context's precision. The values must not change afterwards.
Tensor packed(const Tensor& weights, bool transposed);

// The rows of `table` that `ids`, an array of shape `shape`, names.
Tensor embedding(const Tensor& table, Ids ids, Shape shape);

// The same, summed over the last axis of `ids`. A negative id adds nothing.
Tensor embedding_sum(const Tensor& table, Ids ids, Shape shape);

// Zeroes each element with chance `rate`, and scales the rest to keep the mean. With `shared`,
// one mask serves every index of the first axis (Gal and Ghahramani 2016).
Tensor dropout(const Tensor& x, float rate, std::uint64_t seed, bool shared);

// The hidden states and the cells of an LSTM, each steps x batch x units. `inputs` is x W + b,
// steps x batch x (4 * units); `kinds` holds a kernels::StepKind for each step of each sequence,
// or is empty; the first states are batch x units.
std::pair<Tensor, Tensor> lstm(const Tensor& inputs, const Tensor& weights,
                               const Tensor& first_hidden, const Tensor& first_cell,
                               std::span<const std::uint8_t> kinds);

// The same for an Elman network, whose inputs are steps x batch x units.
Tensor elman(const Tensor& inputs, const Tensor& weights, const Tensor& first_hidden,
             std::span<const std::uint8_t> kinds, Activation f);

// Each query's mean of its sequence's memory, weighted by the softmax of their dot products.
// `queries` and `contexts` are steps x batch x width, and `memory` is positions x batch x width, of
// which a sequence has its first `lengths`. `weights`, steps x batch x positions, has no gradient.
struct Attended {
  Tensor contexts, weights;
};
Attended attention(const Tensor& queries, const Tensor& memory, Ids lengths);
void check_memory(const Tensor& memory, Ids lengths);

// Windows along the middle axis of a batch x steps x channels tensor. Window i has the steps
// i * stride - padding + k * dilation, for k below `size`.
struct Windows {
  Index count, size, stride, dilation, padding;
};

// batch x count x (size * channels), with zeros beyond the ends: `dense` makes it a convolution.
Tensor unfold(const Tensor& x, Windows windows);

// relu(window @ filters + bias) for the window round each row of x, which is steps x channels and
// holds sequences end to end with rows of zeros between them. The result is 0 in the rows `gaps`,
// and where a window would pass an end, so the next layer can take it as it is.
Tensor convolve(const Tensor& x, const Tensor& filters, const Tensor& bias, Ids gaps);

// batch x count x channels: each window's maximum or mean, over the steps that exist.
Tensor max_pool(const Tensor& x, Windows windows);
Tensor mean_pool(const Tensor& x, Windows windows);

// log_softmax(hidden W' + b)[target] for each row of `hidden`, and the mean of its negative.
// `weights` is classes x width. Only the mean has a gradient. A target of -1 is a class that is
// not among them, and whose logit is that row's element of `outside`.
struct OutputLoss {
  Tensor loss, log_probs;
};
OutputLoss output_loss(const Tensor& hidden, const Tensor& weights, const Tensor& bias, Ids targets,
                       const Tensor& outside);

// The same, with each softmax over only the range between two `bounds` that holds its target.
OutputLoss loss_within_classes(const Tensor& hidden, const Tensor& weights, const Tensor& bias,
                               Ids targets, Ids bounds);

// The mean over the elements of (x - y)^2, of |x - y|, and of the cross-entropy of sigmoid(x).
// The targets have the shape of x, and get no gradient.
Tensor squared_error(const Tensor& x, const Tensor& targets);
Tensor absolute_error(const Tensor& x, const Tensor& targets);
Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets);

// The mean over the rows of -log_softmax(logits)[target].
Tensor cross_entropy(const Tensor& logits, Ids targets);

// Over the last axis.
Tensor softmax(const Tensor& x);
Tensor log_softmax(const Tensor& x);

// Element by element, broadcasting as NumPy does.
Tensor add(const Tensor& a, const Tensor& b);
Tensor subtract(const Tensor& a, const Tensor& b);
Tensor multiply(const Tensor& a, const Tensor& b);
Tensor divide(const Tensor& a, const Tensor& b);
Tensor maximum(const Tensor& a, const Tensor& b);
Tensor activate(const Tensor& x, Activation f);
Tensor log(const Tensor& x);
Tensor power(const Tensor& x, float exponent);

// Shares the values.
Tensor reshape(const Tensor& x, Shape shape);

// A copy of the view that NumPy would describe by a shape, strides and an offset, in elements:
// slices, reversals, transposes and broadcasts are all this one op.
Tensor rearrange(const Tensor& x, Shape shape, Shape strides, Index offset);
Tensor broadcast_to(const Tensor& x, const Shape& shape);

// Sums over the axes on which `shape`, which has the rank of x, is 1.
Tensor sum_to(const Tensor& x, const Shape& shape);

Tensor concatenate(const std::vector<Tensor>& parts, Index axis);

}  // namespace nextword::nn
