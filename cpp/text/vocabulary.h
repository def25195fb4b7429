#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "text/string_table.h"
#include "text/word_id.h"

namespace nextword::text {

// The words that a model can predict. `<unk>` and `</s>` come first; `<s>` is never among them.
class Vocabulary {
 public:
  static constexpr std::string_view kUnknownWord = "<unk>", kStartWord = "<s>", kEndWord = "</s>";

  // Stands for a literal `<s>` until close_sentence() has seen it.
  static constexpr WordId kStartMarker = -2;

  Vocabulary();

  // From the bytes() and offsets() of words(), which are checked.
  Vocabulary(std::span<const char> bytes, std::span<const Index> offsets);

  Index size() const { return words_.size(); }
  std::string_view operator[](WordId id) const { return words_[id]; }
  const StringTable& words() const { return words_; }

  void reserve(Index count) { words_.reserve(count); }

  // The word's id, new if the word is; kStartMarker for `<s>`.
  WordId add(std::string_view word) {
    return word == kStartWord ? kStartMarker : words_.insert(word);
  }

  // The word's id; kUnknown if it has none.
  WordId id(const StringTable::Key& word) const { return std::max(words_.find(word), kUnknown); }

  // The same, but kStartMarker for `<s>`.
  WordId marked_id(const StringTable::Key& word) const {
    return word.text == kStartWord ? kStartMarker : id(word);
  }

  // For each of `other`'s words, its id here.
  Buffer<WordId> ids_of(const Vocabulary& other, int threads) const;

  // The given words, in that order, after the two that are always there.
  Vocabulary subset(std::span<const WordId> ids) const;

  // The ids from 2 up, commonest first. Ties go by spelling, so that the order depends neither
  // on the order of the text nor on how threads shared it.
  std::vector<WordId> by_frequency(std::span<const Index> counts) const;

 private:
  StringTable words_;
};

// Turns the tokens at ids[begin:] into a sentence: a `<s>` at the start and a `</s>` at the end
// are dropped, markers elsewhere become `<unk>`, and kBoundary is appended. Returns the number of
// markers that became `<unk>`.
Index close_sentence(std::vector<WordId>& ids, Index begin);

}  // namespace nextword::text
