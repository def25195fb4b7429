#pragma once

#include <vector>

#include "base/random.h"
#include "vectors/alias_table.h"

namespace nextword::vectors {

// A stream of noise words, drawn for many windows at once, so that the table's cache misses
// overlap. Each batch is dealt out several times: by the next round the windows have moved on to
// other words, but the noise words' rows are still in this core's cache.
class NegativeSampler {
 public:
  NegativeSampler(const AliasTable& noise, Index per_window, Random random)
      : noise_(noise), random_(random), batch_(kWindows * per_window), next_(batch_.end()) {}

  WordId next() {
    if (next_ == batch_.end()) [[unlikely]] {
      if (round_++ % kRounds == 0) {
        for (WordId& word : batch_) word = noise_(random_.bits());
      }
      next_ = batch_.begin();
    }
    return *next_++;
  }

 private:
  static constexpr Index kWindows = 50, kRounds = 4;

  const AliasTable& noise_;
  Random random_;
  std::vector<WordId> batch_;
  std::vector<WordId>::iterator next_;
  Index round_ = 0;
};

}  // namespace nextword::vectors
