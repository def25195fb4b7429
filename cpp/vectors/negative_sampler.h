#pragma once

#include <algorithm>
#include <array>

#include "base/random.h"
#include "vectors/alias_table.h"

namespace nextword::vectors {

// A stream of noise words, drawn in batches so that the table's cache misses overlap, and ahead
// of their use so that their rows can be prefetched.
class NegativeSampler {
 public:
  NegativeSampler(const AliasTable& noise, Random random) : noise_(noise), random_(random) {
    draw_from(0);
  }

  WordId next() {
    if (position_ == kBatch) [[unlikely]] {
      std::copy_n(&words_[kBatch], kAhead, words_.begin());
      draw_from(kAhead);
      position_ = 0;
    }
    return words_[position_++];
  }

  // A word that next() will give soon.
  WordId upcoming() const { return words_[position_ + kAhead - 1]; }

 private:
  static constexpr int kBatch = 256, kAhead = 10;

  void draw_from(int first) {
    for (int i = first; i < kBatch + kAhead; ++i) words_[i] = noise_(random_.bits());
  }

  const AliasTable& noise_;
  Random random_;
  std::array<WordId, kBatch + kAhead> words_;
  int position_ = 0;
};

}  // namespace nextword::vectors
