// The inner loop of word2vec: logistic regression between two small sets of rows.
#pragma once

#include <span>

#include "base/index.h"

namespace nextword::vectors {

// One step of gradient descent on the sum, over every input x and every output w, of
//
//   -log sigmoid(x . w)    where w's bit in `labels` is set,
//   -log sigmoid(-x . w)   where it is not.
//
// All the scores are taken before any row changes, which turns the work into three small matrix
// products (Ji et al. 2016). Rows are those of a Matrix, and may repeat on either side.
struct LogisticStep {
  // The outputs' limit is what sixteen registers allow. The inputs' keeps the sum of updates that
  // do not see each other from overshooting.
  static constexpr int kMaxInputs = 10, kMaxOutputs = 6;

  float* inputs[kMaxInputs];
  float* outputs[kMaxOutputs];
  int input_count, output_count;  // at least 1
  unsigned labels;
  const float* upcoming_input;  // a row to prefetch; the outputs of later steps always are
};

// Takes the steps in order, and returns the sum of their losses. For up to a million steps.
double take_steps(std::span<const LogisticStep> steps, Index dim, float rate);

}  // namespace nextword::vectors
