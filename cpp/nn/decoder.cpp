#include "nn/decoder.h"

#include <algorithm>

#include "base/errors.h"
#include "kernels/activation.h"
#include "kernels/recurrence.h"

namespace nextword::nn {
namespace {

using kernels::Matrix;

DecoderWeights checked(DecoderWeights w) {
  const Index words = w.embedding->rows(), width = w.embedding->cols(), units = w.recurrent->rows();
  require(words > 1 && width > 0 && units > 0, "a decoder cannot have ", words, " words of width ",
          width, " and ", units, " units");
  const std::pair<Tensor, Shape> expected[] = {
      {w.embedding, {words, width}},     {w.input, {width, 4 * units}},
      {w.recurrent, {units, 4 * units}}, {w.bias, {4 * units}},
      {w.combine, {2 * units, width}},   {w.combine_bias, {width}},
      {w.output_bias, {words}}};
  for (const auto& [tensor, shape] : expected) {
    require(tensor->shape() == shape, "the decoder has weights of shape ",
            describe(tensor->shape()), " where ", describe(shape), " belongs");
  }
  return w;
}

kernels::PackedMatrix pack(Matrix<const float> matrix) { return {matrix, context().precision}; }

Matrix<const float> each_row(const Tensor& bias, Index rows) {
  return kernels::repeated_row<float>(bias->data(), rows, bias->size());
}

}  // namespace

Decoder::Decoder(DecoderWeights weights)
    : weights_(checked(std::move(weights))),
      input_(pack(weights_.input->matrix())),
      recurrent_(pack(weights_.recurrent->matrix())),
      from_hidden_(pack(weights_.combine->matrix().row_range(0, units()))),
      from_context_(pack(weights_.combine->matrix().row_range(units(), units()))),
      output_(pack(weights_.embedding->matrix().transposed())) {}

void Decoder::read(std::span<const std::int32_t> words, Matrix<float> hidden, Matrix<float> cells,
                   int threads) const {
  const Matrix<const float> table = weights_.embedding->matrix();
  const Index rows = std::ssize(words);
  const Pooled<float> embedded(rows * table.cols), sums(rows * 4 * units());
  const Matrix<float> x(embedded.data(), rows, table.cols), gates(sums.data(), rows, 4 * units());
  for (Index i = 0; i < rows; ++i) std::copy_n(table.row(words[i]), table.cols, x.row(i));
  input_.multiply(x, gates, each_row(weights_.bias, rows), threads);
  recurrent_.multiply(hidden, gates, gates, threads);
  kernels::lstm_cell<float>(gates, cells.data, hidden.data, cells.data, threads);
}

void Decoder::predict(Matrix<const float> hidden, Matrix<const float> contexts,
                      Matrix<float> logits, int threads) const {
  const Index rows = hidden.rows, width = weights_.embedding->cols();
  const Pooled<float> combined(rows * width);
  const Matrix<float> x(combined.data(), rows, width);
  from_hidden_.multiply(hidden, x, each_row(weights_.combine_bias, rows), threads);
  from_context_.multiply(contexts, x, x, threads);
  kernels::activate(kernels::Activation::kTanh, x.data, x.data, combined.size(), threads);
  output_.multiply(x, logits, each_row(weights_.output_bias, rows), threads);
}

}  // namespace nextword::nn
