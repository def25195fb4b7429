#include "base/errors.h"
#include "kernels/copy.h"
#include "kernels/matmul.h"
#include "nn/ops.h"

namespace nextword::nn {

Tensor dense(const Tensor& x, const Tensor& weights, const Tensor& bias, Activation f,
             bool transposed) {
  using kernels::matmul;
  const auto w = transposed ? weights->matrix().transposed() : weights->matrix();
  if (x->rank() < 1 || weights->rank() != 2 || x->cols() != w.rows) {
    fail("cannot multiply ", describe(x->shape()), " by ", transposed ? "the transpose of " : "",
         describe(weights->shape()));
  }
  if (bias && (bias->rank() != 1 || bias->size() != w.cols)) {
    fail("a bias of shape ", describe(bias->shape()), " for ", w.cols, " outputs");
  }
  Shape shape = x->shape();
  shape.back() = w.cols;
  const Tensor result = make_tensor(std::move(shape));
  matmul<float>(x->matrix(), w, result->matrix(), context().threads,
                kernels::repeated_row(data_or_null(bias), x->rows(), w.cols));
  kernels::activate(f, result->data(), result->data(), result->size(), context().threads);

  return record(result, {x, weights, bias}, [=](const Variable& y, Pooled<float> dy) {
    const int threads = context().threads;
    kernels::activate_backward(f, y.data(), dy.data(), dy.data(), y.size(), threads);
    const auto dz = y.matrix(dy.data());
    contribute(bias, [&](float* db) { kernels::sum_columns<float>(dz, db, threads); });
    contribute(x, [&](float* dx) { matmul<float>(dz, w.transposed(), x->matrix(dx), threads); });
    contribute(weights, [&](float* dw) {
      const auto left = transposed ? dz : x->matrix(), right = transposed ? x->matrix() : dz;
      matmul<float>(left.transposed(), right, weights->matrix(dw), threads);
    });
  });
}

}  // namespace nextword::nn
