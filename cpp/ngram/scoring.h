// Scoring many tokens at once.
#pragma once

#include <span>

#include "base/progress.h"
#include "ngram/trie.h"

namespace nextword::ngram {

// The log probability of each id of a text that is laid out as in a Corpus, exactly as advance()
// gives it. `lengths`, unless it is empty, gets those of the n-grams that matched.
void score(const Trie& trie, std::span<const WordId> ids, std::span<float> log_probs,
           std::span<std::uint8_t> lengths, int threads, Progress& progress);

// The same on this thread, for ids that are known to be in the vocabulary.
void score_sentences(const Trie& trie, std::span<const WordId> ids, std::span<float> log_probs);

}  // namespace nextword::ngram
