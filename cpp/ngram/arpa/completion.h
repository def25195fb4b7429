// A trie needs each n-gram's prefix and suffix, and a pruned file may lack them.
#pragma once

#include <vector>

#include "base/progress.h"
#include "ngram/table.h"

namespace nextword::ngram::arpa {

// An n-gram that has no node yet.
struct Stray {
  Index begin;  // of its symbols
  int n;
  float log_prob, backoff;
};

// Those that one worker found.
struct alignas(kCacheLine) Strays {
  void add(std::span<const Symbol> ngram, float log_prob, float backoff) {
    list.push_back({std::ssize(symbols), static_cast<int>(ngram.size()), log_prob, backoff});
    symbols.insert(symbols.end(), ngram.begin(), ngram.end());
  }

  std::vector<Stray> list;
  std::vector<Symbol> symbols;
};

// Adds the strays to the tables, and every part of an n-gram that is missing. Such a part gets the
// probability that backing off gives it and no back-off of its own, so that no score changes.
void complete(Tables& tables, std::vector<Strays> strays, int threads, Progress& progress);

}  // namespace nextword::ngram::arpa
