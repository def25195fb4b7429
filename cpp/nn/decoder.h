// A trained decoder with attention, a step at a time. sequence/decoder.py is its training form.
#pragma once

#include <cstdint>
#include <span>

#include "nn/tensor.h"

namespace nextword::nn {

// hidden, cell = lstm(embedding[word] * input + hidden * recurrent + bias, cell)
// logits = tanh([hidden, context] * combine + combine_bias) * embedding' + output_bias
struct DecoderWeights {
  Tensor embedding, input, recurrent, bias, combine, combine_bias, output_bias;
};

// The weights are packed at the context's precision, and must not change afterwards. All matrices
// below are contiguous, with a row for each hypothesis, whose result depends on no other row.
class Decoder {
 public:
  explicit Decoder(DecoderWeights weights);

  Index words() const { return weights_.embedding->rows(); }
  Index units() const { return weights_.recurrent->rows(); }

  // Reads a word in each row, and changes its state in place.
  void read(std::span<const std::int32_t> words, kernels::Matrix<float> hidden,
            kernels::Matrix<float> cells, int threads) const;

  void predict(kernels::Matrix<const float> hidden, kernels::Matrix<const float> contexts,
               kernels::Matrix<float> logits, int threads) const;

 private:
  // embedding[word] * input + bias
  void find_inputs(std::span<const std::int32_t> words, kernels::Matrix<float> inputs,
                   int threads) const;

  DecoderWeights weights_;
  kernels::PackedMatrix input_, recurrent_, from_hidden_, from_context_, output_;
  Index common_words_;
  Pooled<float> common_inputs_;
};

}  // namespace nextword::nn
