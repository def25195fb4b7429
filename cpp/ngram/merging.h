#pragma once

#include "base/progress.h"
#include "ngram/trie.h"

namespace nextword::ngram {

// A model as part of a mixture over the union of the vocabularies.
struct Ingredient {
  const Trie* trie;
  std::span<const WordId> ids;      // each word's id in this model, or kUnknown
  std::span<const double> weights;  // the model's weight, times each word's share of that id
};

// One back-off model with the n-grams of all the models. Each has the mixture's probability, and
// the back-offs are set to normalise the rest. Progress advances by 1 for each order.
Tables merge(std::span<const Ingredient> ingredients, int threads, Progress& progress);

}  // namespace nextword::ngram
