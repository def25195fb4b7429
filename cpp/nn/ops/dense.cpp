#include "base/errors.h"
#include "kernels/copy.h"
#include "kernels/matmul.h"
#include "nn/ops.h"

namespace nextword::nn {
namespace {

using Input = kernels::Matrix<const float>;

void product(Input a, Input b, kernels::Matrix<float> c, Input start = {}) {
  kernels::matmul<float>(a, b, c, context().threads, start, context().precision);
}

}  // namespace

Tensor packed(const Tensor& weights, bool transposed) {
  const Tensor constant = std::make_shared<Variable>(weights, weights->shape());
  constant->packed = std::make_unique<kernels::PackedMatrix>(
      transposed ? weights->matrix().transposed() : weights->matrix(), context().precision);
  return constant;
}

Tensor dense(const Tensor& x, const Tensor& weights, const Tensor& bias, Activation f,
             bool transposed) {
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
  const Input start = kernels::repeated_row(data_or_null(bias), x->rows(), w.cols);
  if (const auto* ready = weights->packed_for(w)) {
    ready->multiply(x->matrix(), result->matrix(), start, context().threads);
  } else {
    product(x->matrix(), w, result->matrix(), start);
  }
  kernels::activate(f, result->data(), result->data(), result->size(), context().threads);

  return record(result, {x, weights, bias}, [=](const Variable& y, Pooled<float> dy) {
    const int threads = context().threads;
    kernels::activate_backward(f, y.data(), dy.data(), dy.data(), y.size(), threads);
    const auto dz = y.matrix(dy.data());
    contribute(bias, [&](float* db) { kernels::sum_columns<float>(dz, db, threads); });
    contribute(x, [&](float* dx) { product(dz, w.transposed(), x->matrix(dx)); });
    contribute(weights, [&](float* dw) {
      const auto left = transposed ? dz : x->matrix(), right = transposed ? x->matrix() : dz;
      product(left.transposed(), right, weights->matrix(dw));
    });
  });
}

}  // namespace nextword::nn
