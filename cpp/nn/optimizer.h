#pragma once

#include <vector>

#include "base/buffer.h"
#include "nn/tensor.h"

namespace nextword::nn {

// kAnchored is dynamic evaluation (Krause et al. 2018). Its moments do not change: the
// caller sets `mean` to the trained weights, and `square` to r, each gradient's usual size over the
// mean of those. A step is rate * g / (r + epsilon) + min(momentum * r, 1) * (weight - mean).
enum class Rule { kSgd, kAdagrad, kRmsprop, kAdam, kAnchored };

struct OptimizerSettings {
  Rule rule = Rule::kSgd;
  float momentum = 0;  // Adam's beta 1
  float memory = 0;    // how much of the mean square a step keeps: Adam's beta 2, RMSprop's rho
  float epsilon = 0;
  float first_square = 0;  // where Adagrad's sum of squares starts
  bool lazy = false;       // rows that a sparse gradient lacks are left as they are, moments too
  bool nesterov = false;
  bool keras_epsilon = false;  // Adam adds epsilon before the bias correction, not after

  // Clipping; 0 for none.
  float max_total_norm = 0, max_norm = 0, max_value = 0;
};

// Updates parameters from their gradients: one pass to find the norms, if clipping needs them,
// and one that clips, decays and steps.
class Optimizer {
 public:
  // A step multiplies parameter i by 1 - rate * decays[i] (Loshchilov and Hutter 2019).
  Optimizer(std::vector<Tensor> parameters, std::vector<float> decays, OptimizerSettings settings);
  Optimizer(const Optimizer&) = delete;

  // Uses the gradients up. A parameter that has none is left as it is.
  void step(float rate);

  // A parameter, with what the rule remembers of it. Moments that the rule lacks are empty.
  struct Slot {
    Tensor parameter;
    float decay;
    Buffer<float> mean, square;
    Index steps = 0;
    float scale = 1;  // what clipping does to this step's gradient
  };

  std::vector<Slot>& slots() { return slots_; }

 private:
  void clip();
  void update(Slot& slot, Index begin, Index end, float rate) const;

  std::vector<Slot> slots_;
  OptimizerSettings settings_;
};

}  // namespace nextword::nn
