#include "ngram/alphabet.h"

#include "base/errors.h"

namespace nextword::ngram {
namespace {

constexpr Index kMaxWords = Index{1} << 30;

std::uint32_t fibonacci_hash(Index id) { return static_cast<std::uint32_t>(id) * 0x9e3779b9u; }

}  // namespace

// No sort is needed. By the three-gap theorem, the id with the next larger hash is id + least,
// id - most or id + least - most, where `least` and `most` have the extreme hashes after id 0's.
Alphabet::Alphabet(Index size) {
  require(size > kBoundary && size <= kMaxWords, "a vocabulary of ", size,
          " words; it must have from 2 to ", kMaxWords);
  Index least = 1, most = 1;
  for (Index id = 2; id < size; ++id) {
    if (fibonacci_hash(id) < fibonacci_hash(least)) least = id;
    if (fibonacci_hash(id) > fibonacci_hash(most)) most = id;
  }
  symbols_.resize(size);
  words_.resize(size);
  for (Index rank = 0, id = 0; rank < size; ++rank) {
    symbols_[id] = static_cast<Symbol>(rank);
    words_[rank] = static_cast<WordId>(id);
    id += id + least < size ? least : id >= most ? -most : least - most;
  }
}

}  // namespace nextword::ngram
