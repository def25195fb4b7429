// The back-off weight that makes a context's distribution sum to 1:
//
//   backoff(h) = (1 - sum of p(w | h)) / (1 - sum of p(w | h')), over the w of h's family
#pragma once

#include <algorithm>
#include <vector>

#include "base/progress.h"
#include "ngram/level.h"

namespace nextword::ngram {

// The probability of all the words outside a family, after h and after h'.
struct Remainder {
  double backoff() const { return own / lower; }

  double own, lower;
};

// The n-grams under a run of contexts, as plain probabilities.
class Families {
 public:
  // `suffixes` are those of `ngrams`, and so nodes of `contexts`.
  Families(const Level& contexts, const Level& ngrams, std::span<const Node> suffixes,
           Range parents);

  float own(Index node) const { return own_[node - first_]; }      // p(w | h)
  float lower(Index node) const { return lower_[node - first_]; }  // p(w | h')

  Remainder remainder(Range family) const {
    // Rounding can leave less than this, or nothing, which would make other words impossible.
    constexpr double kLeast = 1e-6;
    Remainder left{1, 1};
    for (auto [i, end] = family; i < end; ++i) left.own -= own(i), left.lower -= lower(i);
    return {std::max(left.own, kLeast), std::max(left.lower, kLeast)};
  }

 private:
  Index first_;
  std::vector<float> own_, lower_;
};

// Sets the back-offs of `contexts`, given the next order and its suffixes.
void normalise(Table& contexts, const Level& ngrams, std::span<const Node> suffixes, int threads,
               Progress& progress);

}  // namespace nextword::ngram
