#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/index.h"
#include "text/word_id.h"

namespace nextword::ngram {

// A word's number inside a trie, and its unigram's node.
using Symbol = std::uint32_t;

// Renumbers words so that those which follow any context are spread evenly over [0, size). A
// word's place among its siblings can then be guessed from its symbol, and the trie needs no index.
// A symbol is the rank of the id's Fibonacci hash, so dropping the last ids keeps the others'
// order.
class Alphabet {
 public:
  explicit Alphabet(Index size);

  Index size() const { return std::ssize(words_); }
  Symbol symbol(WordId word) const { return symbols_[word]; }
  WordId word(Symbol symbol) const { return words_[symbol]; }
  Symbol boundary() const { return symbols_[kBoundary]; }

  std::span<const Symbol> symbols() const { return symbols_; }
  std::span<const WordId> words() const { return words_; }

 private:
  std::vector<Symbol> symbols_;
  std::vector<WordId> words_;
};

}  // namespace nextword::ngram
