// From a text to a back-off model.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "base/progress.h"
#include "base/store.h"
#include "ngram/parts/ranks.h"
#include "ngram/table.h"

namespace nextword::ngram {

struct Settings {
  int order;
  std::string smoothing;
  std::vector<Index> prune;        // for each order, the count up to which n-grams are dropped
  Index kept_words;                // n-grams that hold an id from this one up are dropped too
  double add_k;                    // Laplace's k
  std::array<double, 3> fallback;  // Kneser-Ney's discounts, where the counts give none
  int threads;
};

// What a smoother derived from the counts of one order.
struct Discounts {
  std::vector<double> values;
  bool fallback = false;  // whether any stands in for one that the counts could not give
};

struct Estimate {
  Tables tables;
  std::vector<Discounts> discounts;
};

// `ids` are this rank's sentences, laid out as in a Corpus. Progress advances by about their number
// for each order. The result does not depend on the threads, the workspace or the ranks.
Estimate estimate(std::span<const WordId> ids, Index vocabulary_size, const Settings& settings,
                  const Workspace& workspace, const Ranks& ranks, Progress& progress);

}  // namespace nextword::ngram
