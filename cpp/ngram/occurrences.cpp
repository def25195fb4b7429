#include "ngram/occurrences.h"

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "ngram/for_each.h"
#include "text/ids.h"

namespace nextword::ngram {
namespace {

constexpr Index kLeastStripe = 1 << 15;

// Between the two passes of lengthen(), `suffix` holds the previous word and this flag.
constexpr Node kFirst = 1u << 31;
constexpr Node kNoWord = kFirst - 1;

}  // namespace

Occurrences::Occurrences(std::span<const WordId> ids, const Alphabet& alphabet, int highest_order,
                         int threads, Progress& progress)
    : ids_(ids), alphabet_(alphabet), threads_(threads), progress_(progress), size_(ids.size()) {
  require(!ids.empty() && ids.back() == kBoundary, "the ids must end with a sentence's end");
  require(size_ < kNoNode, "a text of ", size_, " tokens; the limit for this is ", kNoNode - 1);
  windows_ = distinct_windows(ids, alphabet.size(), highest_order, threads, progress);
  if (windows_)
    ids_ = ids = windows_->ids, size_ = windows_->tokens.size(), stride_ = highest_order;
  const auto place = [stride = stride_](Index i) { return (i + 1) * stride - 1; };

  // A stripe has a cursor for every word, so many stripes pay only if each has many more tokens.
  stripes_ =
      std::clamp<Index>(size_ / std::max(kLeastStripe, alphabet.size()), 1, worker_count(threads));
  cursors_ = Buffer<Cursor>(stripes_ * round_up(alphabet.size(), kCacheLine));
  buckets_ = Buffer<Index>(alphabet.size() + 1);
  sorted_ = Buffer<Occurrence>(size_);

  const auto stripe = [&](Index s) {
    return Range{size_ * s / stripes_, size_ * (s + 1) / stripes_};
  };
  parallel_tasks(stripes_, threads, [&](Index s, int) {
    text::check_ids(ids.subspan(stripe(s).begin * stride_, stripe(s).size() * stride_),
                    alphabet.size());
    const std::span<Cursor> tallies = cursors(s);
    std::ranges::fill(tallies, Cursor{0, kNoNode});
    for_each(stripe(s), progress, [&](Index i) { ++tallies[ids[place(i)]].next; });
  });
  place_cursors();
  parallel_tasks(stripes_, threads, [&](Index s, int) {
    Cursor* const own = cursors(s).data();
    Occurrence* const sorted = sorted_.data();
    for_each(
        stripe(s), progress, [&](Index i) { prefetch(sorted + own[ids[place(i)]].next); },
        [&](Index i) {
          sorted[own[ids[place(i)]].next++] = {static_cast<std::uint32_t>(place(i)), kNoNode};
        });
  });
  for (Symbol symbol = 0; symbol < alphabet.size(); ++symbol) {
    if (starting_with(symbol).size() > 0) sorted_[buckets_[symbol]].suffix = 0;
  }
  add_up_tokens();
}

void Occurrences::add_up_tokens() {
  if (!windows_) return;
  if (totals_.empty()) totals_ = Buffer<Count>(size_ + 1);
  totals_[0] = 0;
  parallel_for(size_, kLeastStripe, threads_, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i)
      totals_[i + 1] = windows_->tokens[sorted_[i].start / stride_];
  });
  std::partial_sum(totals_.begin(), &totals_[size_] + 1, totals_.begin());
}

Index Sorted::after_tokens(Index tokens) const {
  if (totals == nullptr) return tokens;
  return std::lower_bound(totals, totals + occurrences.size(), tokens) - totals;
}

std::span<Occurrences::Cursor> Occurrences::cursors(Index stripe) {
  return {cursors_.data() + stripe * (cursors_.size() / stripes_), alphabet_.words().size()};
}

// Turns each stripe's tally of a word into the place where its share of that word's bucket starts.
void Occurrences::place_cursors() {
  const Index words = alphabet_.size();
  buckets_[0] = 0;
  parallel_for(words, kLeastStripe / stripes_, threads_, [&](Index begin, Index end) {
    for (WordId word = begin; word < end; ++word) {
      std::uint32_t total = 0;
      for (Index s = 0; s < stripes_; ++s) total += std::exchange(cursors(s)[word].next, total);
      buckets_[alphabet_.symbol(word) + 1] = total;
    }
  });
  std::partial_sum(buckets_.begin(), buckets_.end(), buckets_.begin());
  parallel_tasks(stripes_, threads_, [&](Index s, int) {
    const std::span<Cursor> own = cursors(s);
    for (WordId word = 0; word < words; ++word) own[word].next += buckets_[alphabet_.symbol(word)];
  });
}

// The first pass over a stripe. Returns the number of its n-grams.
Index Occurrences::read_previous_words(Range stripe, Range opening, std::span<Cursor> tallies) {
  std::ranges::fill(tallies, Cursor{0, kNoNode});
  Occurrence* const sorted = sorted_.data();
  const WordId* const ids = ids_.data();
  Index ngrams = 0;
  const auto ask = [&](Index i) { prefetch(ids + std::max(sorted[i].start, 1u) - 1); };
  for_each(stripe, progress_, ask, [&](Index i) {
    const bool first = sorted[i].suffix != kNoNode;
    Node word = kNoWord;
    if (!opening.contains(i)) [[likely]] {
      word = sorted[i].start == 0 ? kBoundary : ids[sorted[i].start - 1];
      ++tallies[word].next;
    }
    sorted[i].suffix = word | (first ? kFirst : 0);
    ngrams += first;
  });
  return ngrams;
}

// The second pass over a stripe, whose first n-gram is `node`.
void Occurrences::deal(Range stripe, Index node, std::span<Cursor> own,
                       std::span<Count> continuations) {
  const Occurrence* const sorted = sorted_.data();
  Occurrence* const dealt = dealt_.data();
  Count different = 0;
  --node;
  const auto ask = [&](Index i) {
    if (const Node word = sorted[i].suffix & ~kFirst; word != kNoWord)
      prefetch(dealt + own[word].next);
  };
  for_each(stripe, progress_, ask, [&](Index i) {
    const Node first = sorted[i].suffix / kFirst, word = sorted[i].suffix & ~kFirst;
    node += first;
    Node is_new;
    if (word == kNoWord) [[unlikely]] {
      is_new = this->sorted().tokens(i);
    } else {
      Cursor& cursor = own[word];
      is_new = std::exchange(cursor.suffix, node) != node;
      dealt[cursor.next++] = {sorted[i].start - 1, static_cast<Node>(node) | (is_new - 1)};
    }
    different = (different & (first - 1)) + is_new;
    continuations[node] = different;
  });
}

void Occurrences::lengthen(std::span<Count> continuations) {
  // Nothing precedes `<s>`. As a unigram, though, the boundary is `</s>`.
  const Range opening = order_ == 1 ? Range{} : starting_with(alphabet_.boundary());
  if (dealt_.empty()) dealt_ = Buffer<Occurrence>(size_);

  std::vector<Index> starts(stripes_ + 1, size_), first_nodes(stripes_ + 1, 0);
  for (Index s = 0; s < stripes_; ++s) {
    starts[s] = std::max(size_ * s / stripes_, s == 0 ? 0 : starts[s - 1]);
    while (starts[s] < size_ && sorted_[starts[s]].suffix == kNoNode) ++starts[s];
  }
  parallel_tasks(stripes_, threads_, [&](Index s, int) {
    first_nodes[s + 1] = read_previous_words({starts[s], starts[s + 1]}, opening, cursors(s));
  });
  std::partial_sum(first_nodes.begin(), first_nodes.end(), first_nodes.begin());
  place_cursors();
  parallel_tasks(stripes_, threads_, [&](Index s, int) {
    deal({starts[s], starts[s + 1]}, first_nodes[s], cursors(s), continuations);
  });
  std::swap(sorted_, dealt_);
  size_ -= opening.size();
  ++order_;
  add_up_tokens();
}

}  // namespace nextword::ngram
