// The places in a text where the n-grams of one order occur, sorted by n-gram.
//
// Nothing is ever compared. If the occurrences of order n are sorted, then dealing them out by the
// word before each, in order, sorts those of order n + 1. The deal also tells each longer n-gram
// its suffix, and each shorter one how many different words precede it.
#pragma once

#include <span>

#include "base/progress.h"
#include "ngram/table.h"

namespace nextword::ngram {

using Count = std::uint32_t;

struct Occurrence {
  std::uint32_t start;  // the place of the n-gram's first word in the text
  Node suffix;          // in an n-gram's first occurrence; kNoNode in its others
};

class Occurrences {
 public:
  // Starts with the unigrams. `ids` are laid out as in a Corpus, and must outlive this.
  Occurrences(std::span<const WordId> ids, const Alphabet& alphabet, int threads,
              Progress& progress);

  std::span<const Occurrence> sorted() const { return {sorted_.data(), sorted_.data() + size_}; }

  // The occurrences whose first word is `symbol`.
  Range starting_with(Symbol symbol) const { return {buckets_[symbol], buckets_[symbol + 1]}; }

  // Moves on to the next order. For each n-gram of the present one, in order, `continuations`
  // gets the number of different words before it; or its count, if it starts with `<s>`.
  void lengthen(std::span<Count> continuations);

  // Frees the memory that only lengthen() needs.
  void stop_lengthening() { dealt_ = {}; }

 private:
  // Where one stripe puts the next occurrence that starts with a word, and the last one's suffix.
  struct Cursor {
    std::uint32_t next;
    Node suffix;
  };

  std::span<Cursor> cursors(Index stripe);
  void place_cursors();
  Index read_previous_words(Range stripe, Range opening, std::span<Cursor> tallies);
  void deal(Range stripe, Index node, std::span<Cursor> cursors, std::span<Count> continuations);

  std::span<const WordId> ids_;
  const Alphabet& alphabet_;
  int threads_;
  Progress& progress_;

  int order_ = 1;
  Index stripes_;  // the runs of occurrences that are dealt out in parallel
  Index size_;
  Buffer<Occurrence> sorted_, dealt_;
  Buffer<Cursor> cursors_;
  Buffer<Index> buckets_;
};

}  // namespace nextword::ngram
