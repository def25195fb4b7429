// The character n-grams of words (Bojanowski et al. 2017).
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/string_table.h"

namespace nextword::vectors {

// The rows of some words' subwords.
struct SubwordRows {
  std::span<const WordId> operator[](Index word) const {
    return {rows.data() + offsets[word], rows.data() + offsets[word + 1]};
  }

  std::vector<WordId> rows;
  std::vector<Index> offsets{0};
};

// Numbers the runs of `shortest` to `longest` characters in "<word>". The table holds their
// spellings, so unlike hashing it never gives two of them one row, nor a row to an unseen one.
class Subwords {
 public:
  // Those of `words`, commonest first, and at most `limit` of them.
  Subwords(Index shortest, Index longest, std::span<const std::string> words,
           std::span<const Index> counts, Index limit);

  // From the arrays of another's table().
  Subwords(Index shortest, Index longest, std::string_view spellings,
           std::span<const Index> offsets);

  Index shortest() const { return shortest_; }
  Index longest() const { return longest_; }
  const text::StringTable& table() const { return table_; }

  // A subword that a word has twice is listed twice, and one that is not here is left out.
  SubwordRows rows_of(std::span<const std::string> words) const;

  // The row here of each of another's subwords, or -1.
  std::vector<WordId> rows_of(const Subwords& other) const;

 private:
  Subwords(Index shortest, Index longest);

  template <typename Visit>
  void split(std::string_view word, const Visit& visit) const;

  Index shortest_, longest_;
  text::StringTable table_;
};

}  // namespace nextword::vectors
