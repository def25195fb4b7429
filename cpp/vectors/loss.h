#pragma once

#include <numbers>

#include "base/index.h"

namespace nextword::vectors {

struct Loss {
  Loss& operator+=(const Loss& other) {
    sum += other.sum;
    predictions += other.predictions;
    scores += other.scores;
    return *this;
  }

  // For a prediction; NaN if there were none.
  double mean() const { return sum / predictions; }
  double mean_untrained() const { return scores * std::numbers::ln2 / predictions; }

  double sum = 0;
  Index predictions = 0;  // of a word: from each neighbour in skip-gram, from all at once in CBOW
  Index scores = 0;       // each of which costs ln 2 before training
};

}  // namespace nextword::vectors
