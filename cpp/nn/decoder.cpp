#include "nn/decoder.h"

#include <algorithm>

#include "base/errors.h"
#include "kernels/activation.h"
#include "kernels/recurrence.h"

namespace nextword::nn {
namespace {

using kernels::Matrix;

// The first ids, which are most of any text. Their products with `input` are made only once.
constexpr Index kCommonWords = 1024;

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
      output_(pack(weights_.embedding->matrix().transposed())),
      common_words_(std::min(words(), kCommonWords)),
      common_inputs_(common_words_ * 4 * units()) {
  input_.multiply(weights_.embedding->matrix().row_range(0, common_words_),
                  {common_inputs_.data(), common_words_, 4 * units()},
                  each_row(weights_.bias, common_words_), context().threads);
}

void Decoder::find_inputs(std::span<const std::int32_t> words, Matrix<float> inputs,
                          int threads) const {
  const Matrix<const float> table = weights_.embedding->matrix();
  const Pooled<float> embedded(inputs.rows * table.cols), found(inputs.rows * inputs.cols);
  Index rare = 0;
  for (const std::int32_t word : words) {
    if (word >= common_words_)
      std::copy_n(table.row(word), table.cols, &embedded[rare++ * table.cols]);
  }
  input_.multiply({embedded.data(), rare, table.cols}, {found.data(), rare, inputs.cols},
                  each_row(weights_.bias, rare), threads);
  for (Index i = 0, next = 0; i < inputs.rows; ++i) {
    const float* row = words[i] < common_words_ ? &common_inputs_[words[i] * inputs.cols]
                                                : &found[next++ * inputs.cols];
    std::copy_n(row, inputs.cols, inputs.row(i));
  }
}

void Decoder::read(std::span<const std::int32_t> words, Matrix<float> hidden, Matrix<float> cells,
                   int threads) const {
  const Pooled<float> sums(hidden.rows * 4 * units());
  const Matrix<float> gates(sums.data(), hidden.rows, 4 * units());
  find_inputs(words, gates, threads);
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
