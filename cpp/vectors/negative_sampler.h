#pragma once

#include <vector>

#include "base/random.h"
#include "vectors/alias_table.h"
#include "vectors/settings.h"

namespace nextword::vectors {

// A stream of noise words, drawn for many steps at once, so that the table's cache misses overlap.
// Each batch is dealt out several times: by the next round the windows have moved on to other
// words, but the noise words' rows are still in this core's cache.
class NegativeSampler {
 public:
  // A deal of CBOW's serves several windows, so it needs fewer of them.
  NegativeSampler(const AliasTable& noise, const Settings& settings, Random random)
      : noise_(noise),
        random_(random),
        deals_(settings.cbow ? 12 : 50),
        rounds_(settings.cbow ? 2 : 4),
        batch_(deals_ * settings.negative),
        next_(batch_.end()) {}

  WordId next() {
    if (next_ == batch_.end()) [[unlikely]] {
      if (round_++ % rounds_ == 0) draw();
      next_ = batch_.begin();
    }
    return *next_++;
  }

  // In place of next(): calls visit(words) on batches that hold all it would give in so many deals.
  template <typename Visit>
  void foresee(Index deals, const Visit& visit) {
    for (; deals > 0; deals -= deals_ * rounds_) {
      draw();
      visit(batch_);
    }
  }

 private:
  void draw() {
    for (WordId& word : batch_) word = noise_(random_.bits());
  }

  const AliasTable& noise_;
  Random random_;
  Index deals_, rounds_;  // in a batch; a deal is `negative` words
  std::vector<WordId> batch_;
  std::vector<WordId>::iterator next_;
  Index round_ = 0;
};

}  // namespace nextword::vectors
