// What the estimator sees of a text's n-grams.
//
// A part is the n-grams that start with a range of words. It holds their prefixes and their whole
// families, so it is smoothed alone, and the parts in a row are the trie. Only an n-gram's suffix
// lies in another part. How what is known of a suffix gets across is up to the kind of Parts.
#pragma once

#include <array>

#include "ngram/counting.h"

namespace nextword::ngram {

struct Job {
  std::span<const WordId> ids;
  const Alphabet& alphabet;
  int order, threads;
  Progress& progress;
};

// n[r] is the number of n-grams whose count is r, for r up to 8.
using CountsOfCounts = std::array<double, 9>;

// One order of one part. The unigrams are one family, so they come all together.
struct Part {
  Counts& ngrams;
  Range opening{};                       // the parents that start with `<s>`
  std::span<const float> lower{};        // the probabilities that `ngrams.suffixes` point into
  std::span<const bool> kept_parents{};  // empty unless n-grams are pruned
};

struct Smoothed {
  Buffer<float> probabilities;
  Buffer<bool> keep;  // empty unless n-grams are pruned
};

// Each order from 1 is counted and then smoothed. The callbacks may run on several parts at once.
class Parts {
 public:
  using Tally = FunctionRef<CountsOfCounts(const Counts&)>;
  using Smooth = FunctionRef<Smoothed(const Part&)>;  // it also sets the parents' back-offs

  virtual ~Parts() = default;

  // Returns the sum of the tallies of all the parts.
  virtual CountsOfCounts count(int n, Tally tally) = 0;

  virtual void smooth(int n, Smooth smooth) = 0;

  // The kept n-grams, with logarithms.
  virtual Tables join() = 0;
};

}  // namespace nextword::ngram
