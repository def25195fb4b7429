// Counts a text's n-grams, one order at a time, straight into the order of the trie.
#pragma once

#include <optional>

#include "ngram/occurrences.h"

namespace nextword::ngram {

// The n-grams of one order. Every word is a unigram, even if its count is 0.
struct Counts {
  Index size() const { return counts.size(); }

  Buffer<Symbol> symbols;
  Buffer<Count> counts;
  Buffer<Count> continuations;  // as Occurrences::lengthen gives them; none at the highest order
  Buffer<Node> suffixes;        // the n-gram without its first word, one order down
  Buffer<Context> parents;      // the contexts of the order below, without their back-offs
};

// Their one parent, and their one suffix, is the empty n-gram.
Counts uncounted_unigrams(Index words);

// The last symbol of the n-grams that no word follows. As a unigram the boundary is `<s>` too.
inline Symbol end_of_sentence(const Alphabet& alphabet, int n) {
  return n == 1 ? kNoNode : alphabet.boundary();
}

// The counts, suffixes and parents of some n-grams, from the symbols and counts of their contexts.
Counts count_families(const Sorted& occurrences, std::span<const Symbol> symbols,
                      std::span<const Count> counts, Symbol end_of_sentence, int threads,
                      Progress& progress);

// Counts a whole text in memory.
class Counter {
 public:
  // Progress advances by the number of ids for each order.
  Counter(std::span<const WordId> ids, const Alphabet& alphabet, int order, int threads,
          Progress& progress);

  Counts unigrams();

  // The next order, from the symbols and counts of the last.
  Counts next(std::span<const Symbol> symbols, std::span<const Count> counts);

 private:
  Buffer<Count> finish_order(Index ngrams);

  const Alphabet& alphabet_;
  int order_ = 1, highest_, threads_;
  Index tokens_;
  Progress& progress_;
  std::optional<Occurrences> occurrences_;
  std::vector<Symbol> seen_;  // the words that occur
};

}  // namespace nextword::ngram
