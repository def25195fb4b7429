// The places in a text where the n-grams of one order occur, sorted by n-gram.
//
// Nothing is ever compared. If the occurrences of order n are sorted, then dealing them out by the
// word before each, in order, sorts those of order n + 1. The deal also tells each longer n-gram
// its suffix, and each shorter one how many different words precede it.
//
// An occurrence stands for one token; or for several, if the text was reduced to its Windows.
#pragma once

#include <span>

#include "base/progress.h"
#include "ngram/windows.h"

namespace nextword::ngram {

struct Occurrence {
  std::uint32_t start;  // the place of the n-gram's first word in the text
  Node suffix;          // in an n-gram's first occurrence; kNoNode in its others
};

struct Sorted {
  // How many tokens the occurrences before the i-th stand for, and the inverse of that.
  Index tokens_before(Index i) const { return totals != nullptr ? totals[i] : i; }
  Index after_tokens(Index tokens) const;

  // How many the i-th stands for.
  Count tokens(Index i) const { return totals != nullptr ? totals[i + 1] - totals[i] : 1; }

  std::span<const Occurrence> occurrences;
  const Count* totals = nullptr;  // null if each stands for one token
};

class Occurrences {
 public:
  // Starts with the unigrams. `ids` are laid out as in a Corpus, and must outlive this.
  Occurrences(std::span<const WordId> ids, const Alphabet& alphabet, int highest_order, int threads,
              Progress& progress);

  Sorted sorted() const { return {{sorted_.data(), sorted_.data() + size_}, totals_.data()}; }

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
  void add_up_tokens();
  Index read_previous_words(Range stripe, Range opening, std::span<Cursor> tallies);
  void deal(Range stripe, Index node, std::span<Cursor> cursors, std::span<Count> continuations);

  std::span<const WordId> ids_;
  const Alphabet& alphabet_;
  int threads_;
  Progress& progress_;

  std::optional<Windows> windows_;  // if there are any, ids_ are theirs
  Index stride_ = 1;                // the ids for each unigram's occurrence
  Buffer<Count> totals_;

  int order_ = 1;
  Index stripes_;  // the runs of occurrences that are dealt out in parallel
  Index size_;
  Buffer<Occurrence> sorted_, dealt_;
  Buffer<Cursor> cursors_;
  Buffer<Index> buckets_;
};

}  // namespace nextword::ngram
