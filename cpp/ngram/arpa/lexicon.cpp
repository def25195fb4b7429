#include "ngram/arpa/lexicon.h"

namespace nextword::ngram::arpa {

// The table is at most half full.
Lexicon::Lexicon(const text::Vocabulary& vocabulary)
    : vocabulary_(vocabulary),
      alphabet_(vocabulary.size()),
      shift_(std::countl_zero<std::uint64_t>(vocabulary.size() + 2) - 1),
      slots_(Index{1} << (64 - shift_), Slot{}) {
  add(text::Vocabulary::kStartWord, kStart);
  add(kCapitalUnknown, alphabet_.symbol(kUnknown));
  for (WordId id = 0; id < vocabulary.size(); ++id) add(vocabulary[id], alphabet_.symbol(id));
}

void Lexicon::add(std::string_view word, Symbol symbol) {
  char padded[sizeof(Key)] = {};
  if (word.copy(padded, sizeof(padded)) < word.size()) return;
  const Key key = key_of(padded, word.size());
  slots_[probe(key, first_slot(key))] = {key, symbol};
}

Symbol Lexicon::find_slowly(std::string_view word) const {
  const WordId id = vocabulary_.words().find(word);
  if (id != text::StringTable::kAbsent) return alphabet_.symbol(id);
  throw Fault{word.data(), message("the word ", quoted(word), " is not among the 1-grams")};
}

}  // namespace nextword::ngram::arpa
