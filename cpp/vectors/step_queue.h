#pragma once

#include <algorithm>
#include <array>

#include "base/progress.h"
#include "vectors/logistic_step.h"

namespace nextword::vectors {

// Collects steps and takes them in batches. Planning ahead lets the cache misses of the planning
// overlap, and tells the inner loop which rows to prefetch.
class StepQueue {
 public:
  StepQueue(Index dim, float rate, Progress& progress)
      : dim_(dim), rate_(rate), progress_(progress) {}

  // The next step, to be filled in before the next call.
  LogisticStep& add() {
    if (size_ == steps_.size()) [[unlikely]] {
      finish();
    }
    return steps_[size_++];
  }

  // Takes the steps that are waiting, and returns the loss of all steps so far.
  double finish() {
    loss_ += take_steps({steps_.data(), size_}, dim_, rate_);
    if ((work_ += size_ * dim_) > kWorkPerCheck) {
      work_ = 0;
      progress_.advance(0);
    }
    size_ = 0;
    return loss_;
  }

 private:
  static constexpr Index kWorkPerCheck = 1 << 19;  // steps times dimensions: about a millisecond

  Index dim_;
  float rate_;
  Progress& progress_;
  std::array<LogisticStep, 96> steps_;
  std::size_t size_ = 0;
  Index work_ = 0;
  double loss_ = 0;
};

}  // namespace nextword::vectors
