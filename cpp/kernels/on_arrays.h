// The kernels on arrays of any rank and strides. Shapes must agree as the comments say. Except in
// matmul and top_k, a result may take the very place of the first argument.
#pragma once

#include <cstdint>

#include "kernels/activation.h"
#include "kernels/strided.h"

namespace nextword::kernels {

template <typename T>
struct OnArrays {
  using In = Strided<const T>;
  using Out = Strided<T>;
  using Targets = Strided<const std::int64_t>;

  // As numpy.matmul: a vector counts as a row on the left and as a column on the right, and axes
  // before the last two broadcast. Each matrix of `c` has contiguous rows or columns.
  static void matmul(In a, In b, Out c, int threads);

  static void activate(Activation f, In x, Out y, int threads);
  static void softmax(In x, int axis, Out y, int threads);
  static void log_softmax(In x, int axis, Out y, int threads);

  // Targets and losses have the logits' shape without `axis`. `d_losses` may be a single number.
  static void cross_entropy(In logits, int axis, Targets targets, Out losses, int threads);
  static void cross_entropy_backward(In logits, int axis, Targets targets, In d_losses,
                                     Out d_logits, int threads);

  // The results have the shape of x, with k along `axis`.
  static void top_k(In x, int axis, Out values, Strided<std::int64_t> indices, int threads);
};

}  // namespace nextword::kernels
