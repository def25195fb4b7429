// A window's steps lie one after another, so the windows are a matrix with overlapping rows, and
// nothing needs unfolding.
#include <algorithm>

#include "base/errors.h"
#include "kernels/copy.h"
#include "kernels/matmul.h"
#include "nn/ops.h"

namespace nextword::nn {

Tensor convolve(const Tensor& x, const Tensor& filters, const Tensor& bias, Ids gaps) {
  const Index steps = x->rows(), width = x->cols(), channels = filters->cols();
  const Index size = filters->rows() / std::max<Index>(width, 1);
  if (size < 1 || size > steps || size * width != filters->rows() || bias->size() != channels) {
    fail("cannot slide filters of ", describe(filters->shape()), " with a bias of ",
         describe(bias->shape()), " along ", describe(x->shape()));
  }
  const Index count = steps - size + 1, before = (size - 1) / 2;
  const kernels::Matrix<const float> windows(x->data(), count, size * width, width);
  const auto product = [](kernels::Input<float> a, kernels::Input<float> b,
                          kernels::Matrix<float> c, kernels::Input<float> start) {
    kernels::matmul<float>(a, b, c, context().threads, start, context().precision);
  };
  const Tensor result = make_tensor({steps, channels});
  const auto y = result->matrix();
  product(windows, filters->matrix(), y.row_range(before, count),
          kernels::repeated_row<float>(bias->data(), count, channels));
  std::fill(y.row(0), y.row(before), 0.0f);
  std::fill(y.row(before + count), y.row(steps), 0.0f);
  for (const std::int32_t gap : gaps) {
    require(gap >= 0 && gap < steps, "a gap at step ", gap, " of ", steps);
    std::fill_n(y.row(gap), channels, 0.0f);
  }
  kernels::activate(Activation::kRelu, y.data, y.data, result->size(), context().threads);

  // A result of 0 passes no gradient back, which takes care of the gaps.
  return record(result, {x, filters, bias}, [=](const Variable& out, Pooled<float> dy) {
    const int threads = context().threads;
    kernels::activate_backward(Activation::kRelu, out.data(), dy.data(), dy.data(), out.size(),
                               threads);
    const auto dz = out.matrix(dy.data()).row_range(before, count);
    contribute(bias, [&](float* db) { kernels::sum_columns<float>(dz, db, threads); });
    contribute(filters,
               [&](float* dw) { product(windows.transposed(), dz, filters->matrix(dw), {}); });
    contribute(x, [&](float* dx) {
      std::fill(dx + count * width, dx + steps * width, 0.0f);
      for (Index k = 0; k < size; ++k) {
        const auto part = x->matrix(dx).row_range(k, count);
        product(dz, filters->matrix().row_range(k * width, width).transposed(), part,
                k == 0 ? kernels::Matrix<float>() : part);
      }
    });
  });
}

}  // namespace nextword::nn
