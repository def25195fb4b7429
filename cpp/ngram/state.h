// Scoring one word at a time.
#pragma once

#include "ngram/trie.h"

namespace nextword::ngram {

// The n-grams that end a history and can still affect a score, shortest first.
struct State {
  // A context's family and back-off, so that the next word needs no look at the context itself.
  struct Suffix {
    Index first_child;
    int children;
    float backoff;

    Range family() const { return {first_child, first_child + children}; }
  };

  int length = 0;
  Index node = 0;  // that of the longest, which determines the others
  Suffix suffixes[kMaxOrder - 1];
};

struct Scored {
  float log_prob;
  int length;  // of the longest n-gram that matched
};

// The state after `<s>`.
State start_state(const Trie& trie);

// Scores a word and sets `after`, which may be `before`. After the boundary, a sentence starts.
Scored advance(const Trie& trie, const State& before, WordId word, State& after);

// Asks for the bigrams that advance() will seek in `ids` after `<s>`, so that the waits overlap.
void prefetch_bigrams(const Trie& trie, std::span<const WordId> ids);

}  // namespace nextword::ngram
