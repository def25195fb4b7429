// The output projection, softmax and cross-entropy as one kernel.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/matrix.h"
#include "kernels/precision.h"

namespace nextword::kernels {

// p(word | token) = softmax(weights * hidden[token] + bias)[word]
struct OutputLayer {
  Matrix<const float> hidden;   // tokens x width
  Matrix<const float> weights;  // words x width
  const float* bias;            // words
  std::span<const std::int32_t> targets;
  Precision precision = Precision::kFull;

  // A token whose target is kOutside competes with the words by this logit of its own.
  const float* outside_logits = nullptr;
};

inline constexpr std::int32_t kOutside = -1;

// Of the sum of -scale * log p(target), each laid out contiguously in the shape of its argument.
struct OutputGradients {
  float *hidden, *weights, *bias;
  float scale;
};

// Writes each target's log probability, which depends neither on the other tokens nor on the
// number of threads; and the gradients, if asked. The logits of all tokens never exist at once.
void output_layer(const OutputLayer& layer, float* log_probs, const OutputGradients* gradients,
                  int threads);

}  // namespace nextword::kernels
