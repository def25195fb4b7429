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
      if (round_++ % kRounds == 0) draw();
      next_ = batch_.begin();
    }
    return *next_++;
  }

  // In place of next(): calls visit(words) on batches that hold all it would give so many windows.
  template <typename Visit>
  void foresee(Index windows, const Visit& visit) {
    for (; windows > 0; windows -= kWindows * kRounds) {
      draw();
      visit(batch_);
    }
  }

 private:
  static constexpr Index kWindows = 50, kRounds = 4;

  void draw() {
    for (WordId& word : batch_) word = noise_(random_.bits());
  }

  const AliasTable& noise_;
  Random random_;
  std::vector<WordId> batch_;
  std::vector<WordId>::iterator next_;
  Index round_ = 0;
};

}  // namespace nextword::vectors
