#pragma once

#include <span>
#include <vector>

#include "ngram/table.h"

namespace nextword::ngram {

// Cuts the symbols into parts, and gives each rank a run of at least one.
//
// A part has up to 64 sqrt(T) of a text's T tokens. So its memory grows slowly, and yet what one
// part sends another, some 4,096 rows, is worth a read from a disk. A word with more tokens than
// that is a part by itself, and so is the boundary.
class Division {
 public:
  // `counts` are by id, over the whole text.
  Division(std::span<const Index> counts, const Alphabet& alphabet, int ranks);

  Index size() const { return std::ssize(tokens_); }
  Index usual_tokens() const { return usual_tokens_; }

  Range symbols(Index part) const { return {first_symbols_[part], first_symbols_[part + 1]}; }
  Index tokens(Index part) const { return tokens_[part]; }
  Range parts(int rank) const { return {first_parts_[rank], first_parts_[rank + 1]}; }

  // Each word's part, by id.
  std::span<const std::int32_t> owners() const { return owners_; }

 private:
  Index usual_tokens_;
  std::vector<Index> first_symbols_, tokens_, first_parts_;
  std::vector<std::int32_t> owners_;
};

}  // namespace nextword::ngram
