#pragma once

#include <mutex>
#include <vector>

#include "ngram/alphabet.h"
#include "ngram/level.h"

namespace nextword::ngram {

// A back-off model, over arrays that someone else owns. It never changes, so threads can share it.
//
// With each n-gram it holds that n-gram's prefix and suffix. The boundary is `<s>` at the start of
// an n-gram and `</s>` at its end, so that unigram has the probability of `</s>`, and the back-off
// and the children of `<s>`.
class Trie {
 public:
  // Checks all that memory safety rests on, since the arrays may come from a file.
  Trie(std::vector<Level> levels, int threads);

  int order() const { return static_cast<int>(levels_.size()); }
  const Level& level(int n) const { return levels_[n - 1]; }
  std::span<const Level> levels() const { return levels_; }
  const Alphabet& alphabet() const { return alphabet_; }

  struct Unigrams {
    std::vector<double> probabilities;  // by id
    std::vector<WordId> ranking;        // likeliest first
  };

  // Made when first asked for.
  const Unigrams& unigrams() const;

 private:
  std::vector<Level> levels_;
  Alphabet alphabet_;
  mutable std::once_flag unigrams_made_;
  mutable Unigrams unigrams_;
};

}  // namespace nextword::ngram
