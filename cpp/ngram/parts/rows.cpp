#include "ngram/parts/rows.h"

#include <numeric>

#include "ngram/for_each.h"

namespace nextword::ngram {
namespace {

constexpr WordId kFirstRow = std::numeric_limits<WordId>::min();

// Where each bucket starts, and where the last ends, if `count` items are dealt out to them.
template <typename Bucket>
std::vector<Index> bucket_starts(Index buckets, Index count, Progress& progress,
                                 const Bucket& bucket_of) {
  std::vector<Index> starts(buckets + 1, 0);
  for_each({0, count}, progress,
           [&, tallies = starts.data() + 1](Index i) { ++tallies[bucket_of(i)]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

// A call of memcpy would cost more than these few words do.
inline void copy_row(const WordId* row, Index width, WordId* copy) {
  for (Index i = 0; i < width; ++i) {
    copy[i] = row[i];
    asm("");
  }
}

Letter<WordId> empty_rows(std::vector<Index> starts, Index width) {
  for (Index& start : starts) start *= width;
  return {Buffer<WordId>(starts.back()), std::move(starts)};
}

// Closes up the places that hold kNoNode.
Letter<Node> closed_up(Buffer<Node> nodes, std::vector<Index> starts) {
  Index size = 0;
  for (Index part = 0, i = 0; part + 1 < std::ssize(starts); ++part) {
    for (const Index end = starts[part + 1]; i < end; ++i)
      size += (nodes[size] = nodes[i]) != kNoNode;
    starts[part + 1] = size;
  }
  return {Buffer<Node>(std::span(nodes).first(size)), std::move(starts)};
}

}  // namespace

Letter<WordId> unigram_rows(const Job& job, const Division& division, Range range) {
  const Index width = job.order;
  const WordId* const ids = job.ids.data();
  const auto owner = [ids, owners = division.owners().data()](Index i) { return owners[ids[i]]; };
  Letter<WordId> letter = empty_rows(bucket_starts(division.size(), range.size(), job.progress,
                                                   [&](Index i) { return owner(range.begin + i); }),
                                     width);
  std::vector<Index> next = letter.starts;
  for_each(range, job.progress, [&](Index i) {
    WordId* const row = &letter.items[std::exchange(next[owner(i)], next[owner(i)] + width)];
    if (i + 1 >= width) [[likely]] {
      copy_row(ids + i + 1 - width, width, row);
    } else {
      std::copy_n(ids, i + 1, std::fill_n(row, width - i - 1, kBoundary));
    }
  });
  return letter;
}

Rows::Rows(const Job& job, const Division& division, Index part, int n, Buffer<WordId> rows)
    : job_(job),
      division_(division),
      symbols_(division.symbols(part)),
      n_(n),
      width_(job.order - n + 1),
      rows_(std::move(rows)),
      sorted_(size()) {
  const auto first_word = [words = rows_.data() + width_ - 1, width = width_](Index i) {
    return words[i * width];
  };
  const auto bucket = [&, symbols = job.alphabet.symbols().data(), first = symbols_.begin](
                          Index i) { return symbols[first_word(i) & ~kFirstRow] - first; };
  std::vector<Index> next = bucket_starts(symbols_.size(), size(), job.progress, bucket);
  Node arrived = 0;
  for_each({0, size()}, job.progress, [&, sorted = sorted_.data()](Index i) {
    const Node first = first_word(i) < 0;
    sorted[next[bucket(i)]++] = {static_cast<std::uint32_t>(i), arrived | (first - 1)};
    arrived += first;
  });
}

Longer Rows::lengthen(std::span<Count> continuations) const {
  const Index width = width_ - 1;
  const std::int32_t* const owners = division_.owners().data();
  const auto row = [rows = rows_.data(), width](Index i) { return rows + i * (width + 1); };
  std::vector<Index> starts = bucket_starts(division_.size(), size(), job_.progress,
                                            [&](Index i) { return owners[row(i)[width - 1]]; });
  std::vector<Index> next = starts;
  Letter<WordId> longer = empty_rows(starts, width);
  Buffer<Node> suffixes(size());
  Buffer<Node> last_after(job_.alphabet.size(),
                          kNoNode);  // the last n-gram that each word preceded

  std::ranges::fill(continuations, 0);
  const Occurrence* const sorted = sorted_.data();
  Node node = kNoNode;
  const auto ask = [&](Index i) { prefetch(row(sorted[i].start)); };
  for_each({0, size()}, job_.progress, ask, [&, unigrams = n_ == 1](Index i) {
    const WordId* const words = row(sorted[i].start);
    node = unigrams ? job_.alphabet.symbol(words[width]) - symbols_.begin
                    : node + (sorted[i].suffix != kNoNode);
    const WordId previous = words[width - 1];
    const Node is_new = std::exchange(last_after[previous], node) != node;
    continuations[node] += is_new;
    const Index place = next[owners[previous]]++;
    WordId* const sent = &longer.items[place * width];
    copy_row(words, width - 1, sent);
    sent[width - 1] = previous | (kFirstRow & -is_new);
    suffixes[place] = node | (is_new - 1);
  });
  return {std::move(longer), closed_up(std::move(suffixes), std::move(starts))};
}

}  // namespace nextword::ngram
