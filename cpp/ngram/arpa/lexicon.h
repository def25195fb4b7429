// Finding the symbols of an ARPA file's words, which is a large part of reading it.
//
// A word is located first, which prefetches, and found later. A slot holds the whole word and its
// symbol, so that is the only cache miss. The vocabulary serves for the few words that do not fit.
#pragma once

#include <array>

#include "base/prefetch.h"
#include "ngram/alphabet.h"
#include "ngram/arpa/lines.h"
#include "text/vocabulary.h"

namespace nextword::ngram::arpa {

// The unknown word of the CMU toolkit and of many speech recipes, unless `<unk>` is there too.
inline constexpr std::string_view kCapitalUnknown = "<UNK>";

class Lexicon {
 public:
  // What `<s>` is found as.
  static constexpr Symbol kStart = ~Symbol{0};

  // A word of a line, and its first slot.
  struct Place {
    const char* start;
    std::uint32_t length, slot;
  };

  explicit Lexicon(const text::Vocabulary& vocabulary);

  const Alphabet& alphabet() const { return alphabet_; }

  Place locate(std::string_view word) const {
    const std::uint32_t slot = first_slot(key_of(word.data(), word.size()));
    prefetch(&slots_[slot]);
    return {word.data(), static_cast<std::uint32_t>(word.size()), slot};
  }

  // Throws a Fault for a word that is no 1-gram.
  Symbol find(const Place& word) const {
    const Slot& slot = slots_[probe(key_of(word.start, word.length), word.slot)];
    if (slot.is_empty() || word.length > sizeof(Key)) [[unlikely]] {
      return find_slowly({word.start, word.length});
    }
    return slot.symbol;
  }

 private:
  using Key = std::array<std::uint64_t, 3>;

  struct alignas(32) Slot {
    bool is_empty() const { return key[0] == 0; }

    Key key;
    Symbol symbol;
  };

  // No word has a space, so taking spaces to zero leaves zero free to pad with.
  static Key key_of(const char* word, std::size_t length) {
    static constexpr std::uint64_t kMasks[6] = {~0ull, ~0ull, ~0ull};
    const char* mask = reinterpret_cast<const char*>(kMasks + 3) - std::min(length, sizeof(Key));
    const auto part = [&](int at) {
      return (load_eight(word + at) ^ ' ' * kEachByte) & load_eight(mask + at);
    };
    return {part(0), part(8), part(16)};
  }

  std::uint32_t first_slot(const Key& key) const {
    const std::uint64_t sum = key[0] + key[1] * 0xff51afd7ed558ccd + key[2] * 0xc4ceb9fe1a85ec53;
    return static_cast<std::uint32_t>((sum ^ sum >> 32) * 0x9e3779b97f4a7c15 >> shift_);
  }

  // The slot that holds the key, or the empty one where it belongs.
  Index probe(const Key& key, Index at) const {
    for (;; at = (at + 1) & (slots_.size() - 1)) {
      const Key& there = slots_[at].key;
      if (((there[0] ^ key[0]) | (there[1] ^ key[1]) | (there[2] ^ key[2])) == 0) return at;
      if (slots_[at].is_empty()) return at;
    }
  }

  void add(std::string_view word, Symbol symbol);
  Symbol find_slowly(std::string_view word) const;

  const text::Vocabulary& vocabulary_;
  Alphabet alphabet_;
  int shift_;
  Buffer<Slot> slots_;
};

}  // namespace nextword::ngram::arpa
