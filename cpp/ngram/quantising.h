#pragma once

#include <vector>

#include "ngram/trie.h"

namespace nextword::ngram {

// The arrays of a quantised Level.
struct QuantisedTable {
  Buffer<std::uint32_t> symbols, contexts;
  std::vector<float> log_probs, backoffs;
  std::vector<Index> bases;
  int block_bits = kOneBlock;
};

// The n-grams of order n, with 8 bits for each probability and each back-off.
QuantisedTable quantise(const Trie& trie, int n, int threads);

}  // namespace nextword::ngram
