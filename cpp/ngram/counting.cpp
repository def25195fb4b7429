#include "ngram/counting.h"

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/prefetch.h"

namespace nextword::ngram {
namespace {

constexpr Index kGrain = 1 << 15;

}  // namespace

Counts uncounted_unigrams(Index words) {
  Counts unigrams{unigram_symbols(words),
                  Buffer<Count>(words),
                  {},
                  Buffer<Node>(words, 0),
                  Buffer<Context>(2, {0, 0})};
  unigrams.parents[1].first_child = static_cast<Node>(words);
  return unigrams;
}

// The occurrences are in the order of their contexts, and a context that does not end a sentence
// has as many tokens in them as its own count. That divides them into families with no search.
Counts count_families(const Sorted& occurrences, std::span<const Symbol> symbols,
                      std::span<const Count> counts, Symbol end_of_sentence, int threads,
                      Progress& progress) {
  const std::span<const Occurrence> sorted = occurrences.occurrences;
  const Index parents = std::ssize(counts);
  const auto extensions = [&](Index p) { return symbols[p] == end_of_sentence ? 0 : counts[p]; };

  const Index block = std::clamp<Index>(parents / 1024, 1, 8192), blocks = ceil_div(parents, block);
  const auto parents_of = [&](Index b) {
    return Range{b * block, std::min((b + 1) * block, parents)};
  };
  if (std::ssize(sorted) < kGrain) threads = 1;
  std::vector<Index> first_occurrence(blocks + 1, 0), first_node(blocks + 1, 0);
  parallel_tasks(blocks, threads, [&](Index b, int) {
    Count total = 0;
    for (auto [p, end] = parents_of(b); p < end; ++p) total += extensions(p);
    first_occurrence[b + 1] = total;
  });
  std::partial_sum(first_occurrence.begin(), first_occurrence.end(), first_occurrence.begin());
  for (Index& first : first_occurrence) first = occurrences.after_tokens(first);
  parallel_tasks(blocks, threads, [&](Index b, int) {
    first_node[b + 1] =
        std::count_if(sorted.data() + first_occurrence[b], sorted.data() + first_occurrence[b + 1],
                      [](const Occurrence& occurrence) { return occurrence.suffix != kNoNode; });
  });
  std::partial_sum(first_node.begin(), first_node.end(), first_node.begin());

  const Index size = first_node.back();
  Counts result{{}, Buffer<Count>(size), {}, Buffer<Node>(size), Buffer<Context>(parents + 1)};
  result.parents[parents] = {static_cast<Node>(size), 0};
  parallel_tasks(blocks, threads, [&](Index b, int) {
    Index at = first_occurrence[b], node = first_node[b] - 1;
    Node suffix = 0;
    Count count = 0;
    for (auto [p, end] = parents_of(b); p < end; ++p) {
      result.parents[p] = {static_cast<Node>(node + 1), 0};
      for (Count left = extensions(p), tokens; left > 0; left -= tokens, ++at) {
        tokens = occurrences.tokens(at);
        const Node repeat = -Node{sorted[at].suffix == kNoNode};  // a mask, to avoid a branch
        node += repeat + 1;
        result.suffixes[node] = suffix = sorted[at].suffix & (suffix | ~repeat);
        result.counts[node] = count = (count & repeat) + tokens;
      }
    }
    progress.advance(0);
  });
  return result;
}

Counter::Counter(std::span<const WordId> ids, const Alphabet& alphabet, int order, int threads,
                 Progress& progress)
    : alphabet_(alphabet),
      highest_(order),
      threads_(threads),
      tokens_(std::ssize(ids)),
      progress_(progress) {
  require(order >= 1 && order <= kMaxOrder, "the order is ", order, "; it must be from 1 to ",
          kMaxOrder);
  occurrences_.emplace(ids, alphabet, order, threads, progress);
}

// Returns the continuation counts, which come from sorting the next order.
Buffer<Count> Counter::finish_order(Index ngrams) {
  Buffer<Count> continuations;
  if (order_ == highest_) {
    occurrences_.reset();
  } else {
    continuations = Buffer<Count>(ngrams);
    occurrences_->lengthen(continuations);
    if (order_ + 1 == highest_) occurrences_->stop_lengthening();
  }
  progress_.advance(tokens_);
  return continuations;
}

Counts Counter::unigrams() {
  const Index words = alphabet_.size();
  Counts result = uncounted_unigrams(words);
  const Sorted sorted = occurrences_->sorted();
  for (Symbol symbol = 0; symbol < words; ++symbol) {
    const auto [begin, end] = occurrences_->starting_with(symbol);
    result.counts[symbol] =
        static_cast<Count>(sorted.tokens_before(end) - sorted.tokens_before(begin));
    if (result.counts[symbol] > 0) seen_.push_back(symbol);
  }
  // The occurrences number only the words that occur.
  const Buffer<Count> of_seen = finish_order(std::ssize(seen_));
  if (highest_ > 1) result.continuations = Buffer<Count>(words, 0);
  for (Index i = 0; i < of_seen.size(); ++i) result.continuations[seen_[i]] = of_seen[i];
  return result;
}

Counts Counter::next(std::span<const Symbol> symbols, std::span<const Count> counts) {
  ++order_;
  Counts result = count_families(occurrences_->sorted(), symbols, counts,
                                 end_of_sentence(alphabet_, order_ - 1), threads_, progress_);
  const Index size = result.size();
  result.continuations = finish_order(size);
  // Last, since the peak of memory is just before the occurrences are freed.
  result.symbols = symbol_buffer(size);
  parallel_for(size, kGrain, threads_, [&](Index begin, Index end) {
    Node* const suffixes = &result.suffixes[begin];
    if (order_ == 2) gather(seen_.data(), suffixes, end - begin, suffixes);
    gather(symbols.data(), suffixes, end - begin, &result.symbols[begin]);
  });
  return result;
}

}  // namespace nextword::ngram
