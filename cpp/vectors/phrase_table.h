// Finding known phrases in a text, and putting one token in place of each.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "text/string_table.h"

namespace nextword::vectors {

// A run of ids as a key for a StringTable. Two ids fit in a slot, so they need no second look.
inline std::string_view as_bytes(std::span<const WordId> ids) {
  return {reinterpret_cast<const char*>(ids.data()), ids.size_bytes()};
}

class PhraseTable {
 public:
  // Phrase i is ids[offsets[i]:offsets[i + 1]], among `words` words. A word that stands inside one
  // phrase is a connector, and may start or end none.
  PhraseTable(std::span<const WordId> ids, std::span<const Index> offsets, Index words);

  // The text with joined[i] in place of phrase i; of two that overlap, the earlier is taken.
  // `known` gives this table's id for each id of the text, or kBoundary if it has none.
  Buffer<WordId> join(std::span<const WordId> text, std::span<const WordId> known,
                      std::span<const WordId> joined, int threads) const;

 private:
  enum Role : std::uint8_t { kStarts = 1, kInside = 2, kEnds = 4 };

  // The bit of `openings_` for two words in a row.
  std::uint64_t opening(WordId first, WordId second) const {
    return (static_cast<std::uint64_t>(first) << 32 | second) * 0x9e3779b97f4a7c15 >> shift_;
  }

  // Writes the result to `out`, and returns its length.
  Index join_block(std::span<const WordId> text, std::span<const WordId> known,
                   std::span<const std::uint8_t> roles, std::span<const WordId> joined,
                   WordId* out) const;

  text::StringTable phrases_;
  std::vector<std::uint8_t> roles_;

  // A filter of the phrases' first two words. It rules out nearly every other place in a text with
  // one branch that is seldom taken, where a search of `phrases_` would mispredict.
  std::vector<bool> openings_;
  int shift_;
};

}  // namespace nextword::vectors
