// Occurrences that travel between parts. The method is that of occurrences.h, but a part cannot
// look into the text, so each occurrence takes along the words that it will need.
//
// A row is the words before an n-gram that longer ones will start with, and then its first word.
// That word has kFirstRow set in the n-gram's first row. Its other words are known from the order
// in which rows arrive, which is that of their suffixes.
#pragma once

#include "base/prefetch.h"
#include "ngram/parts.h"
#include "ngram/parts/division.h"
#include "ngram/parts/mail.h"

namespace nextword::ngram {

// The unigrams' rows for ids[range].
Letter<WordId> unigram_rows(const Job& job, const Division& division, Range range);

// What a part sends on for the next order.
struct Longer {
  Letter<WordId> rows;
  Letter<Node> suffixes;  // for each first row there, the n-gram here that it came from
};

// The rows of one order that came to one part.
class Rows {
 public:
  // Sorts them, by dealing them out by their first words.
  Rows(const Job& job, const Division& division, Index part, int n, Buffer<WordId> rows);

  // An n-gram's `suffix` is its number in the order of arrival.
  Sorted sorted() const { return {sorted_}; }

  // As Occurrences::lengthen. The unigrams are all the part's words, seen or not.
  Longer lengthen(std::span<Count> continuations) const;

 private:
  Index size() const { return rows_.size() / width_; }

  const Job& job_;
  const Division& division_;
  Range symbols_;
  int n_;
  Index width_;
  Buffer<WordId> rows_;
  Buffer<Occurrence> sorted_;
};

// values[node] for each of the nodes in a letter.
template <typename T>
Letter<T> values_of(const Letter<Node>& nodes, const T* values) {
  Letter<T> letter{Buffer<T>(nodes.items.size()), nodes.starts};
  gather(values, nodes.items.data(), nodes.items.size(), letter.items.data());
  return letter;
}

}  // namespace nextword::ngram
