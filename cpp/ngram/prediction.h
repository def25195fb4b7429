// What comes next after a state.
#pragma once

#include <utility>
#include <vector>

#include "ngram/state.h"

namespace nextword::ngram {

// The probability of each word, by id.
Buffer<double> distribution(const Trie& trie, const State& state);

// The k likeliest words with their probabilities. Of equals, the lower id comes first.
std::vector<std::pair<WordId, double>> top_k(const Trie& trie, const State& state, Index k);

}  // namespace nextword::ngram
