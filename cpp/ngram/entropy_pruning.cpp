// Relative-entropy pruning (Stolcke 1998). Dropping h w changes the back-off of h from b to b', and
// moves the model by
//
//   D = p(h) (p(w | h) log(p(w | h) / (b' p(w | h'))) + r log(b / b'))
//
// where r is the probability of the words outside h's family. The perplexity grows by e^D - 1.
#include "ngram/entropy_pruning.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/parallel.h"
#include "base/prefetch.h"
#include "ngram/dropping.h"
#include "ngram/links.h"
#include "ngram/normalising.h"

namespace nextword::ngram {
namespace {

constexpr Index kGrain = 1 << 15;

// D / p(h).
double divergence(double own, double lower, Remainder before) {
  const double backoff = Remainder{before.own + own, before.lower + lower}.backoff();
  const double word = own > 0 ? own * std::log(own / (backoff * lower)) : 0;
  return std::max(word + before.own * std::log(before.backoff() / backoff), 0.0);
}

// Returns D for each n-gram. `joint` holds log p(h) for the contexts, and gets it for the n-grams.
Buffer<float> divergences(const Level& contexts, const Level& ngrams,
                          std::span<const Node> suffixes, Buffer<float>& joint, int threads,
                          Progress& progress) {
  Buffer<float> costs(ngrams.size()), longer(ngrams.has_children() ? ngrams.size() : 0);
  parallel_families(contexts, threads, [&](Range parents, int) {
    const Families families(contexts, ngrams, suffixes, parents);
    for (auto [parent, last] = parents; parent < last; ++parent) {
      const Range family = contexts.children(parent);
      const Remainder remainder = families.remainder(family);
      const double history = std::exp(joint[parent]);
      for (auto [i, end] = family; i < end; ++i) {
        costs[i] =
            history > 0 ? history * divergence(families.own(i), families.lower(i), remainder) : 0;
        if (!longer.empty()) longer[i] = joint[parent] + ngrams.log_prob(i);
      }
    }
    progress.advance(0);
  });
  joint = std::move(longer);
  return costs;
}

void raise(float& value, float least) {
  std::atomic_ref shared(value);
  float seen = shared.load(std::memory_order_relaxed);
  while (seen < least && !shared.compare_exchange_weak(seen, least, std::memory_order_relaxed)) {
  }
}

// Makes each n-gram's prefix and suffix as costly to drop as it is, so that they outlast it.
void pass_down(const Level& contexts, std::span<const Node> suffixes, std::span<const float> costs,
               std::span<float> shorter, int threads) {
  parallel_families(contexts, threads, [&](Range parents, int) {
    for (auto [parent, last] = parents; parent < last; ++parent) {
      for (auto [i, end] = contexts.children(parent); i < end; ++i) {
        shorter[parent] = std::max(shorter[parent], costs[i]);
      }
    }
  });
  parallel_for(std::ssize(costs), kGrain, threads, [&](Index begin, Index end) {
    pipeline(
        begin, end, [&](Index i) { prefetch(&shorter[suffixes[i]]); },
        [&](Index i) { raise(shorter[suffixes[i]], costs[i]); });
  });
}

// The cost of dropping each n-gram, by order. The unigrams' entry is empty.
std::vector<Buffer<float>> find_costs(std::span<const Level> levels, int threads,
                                      Progress& progress) {
  const Index order = std::ssize(levels);
  std::vector<Buffer<float>> costs(order);
  std::vector<Buffer<Node>> suffixes(order);
  Buffer<float> joint(levels[0].size());  // `<s>` is as likely as `</s>`
  for (Index i = 0; i < joint.size(); ++i) joint[i] = levels[0].log_prob(i);
  for (Index n = 1; n < order; ++n) {
    suffixes[n] = find_suffixes(levels.first(n + 1), suffixes[n - 1], threads);
    costs[n] = divergences(levels[n - 1], levels[n], suffixes[n], joint, threads, progress);
    progress.advance(1);
  }
  for (Index n = order - 1; n >= 2; --n) {
    pass_down(levels[n - 1], suffixes[n], costs[n], costs[n - 1], threads);
  }
  return costs;
}

// The least bar that at most `most` costs exceed. Floats of one sign sort as their bits do, so
// this fixes the bar's bits a byte at a time, by counting.
float bar_for_size(std::span<const Buffer<float>> costs, Index most, int threads) {
  std::uint32_t bar = 0;
  for (int shift = 24; shift >= 0; shift -= 8) {
    std::array<std::atomic<Index>, 256> totals{};
    for (const Buffer<float>& order : costs) {
      parallel_for(order.size(), kGrain, threads, [&](Index begin, Index end) {
        std::array<Index, 256> tallies{};
        for (Index i = begin; i < end; ++i) {
          const std::uint32_t byte = (std::bit_cast<std::uint32_t>(order[i]) ^ bar) >> shift;
          if (byte < 256) ++tallies[byte];
        }
        for (int byte = 0; byte < 256; ++byte) totals[byte] += tallies[byte];
      });
    }
    std::uint32_t byte = 255;
    for (; byte > 0 && totals[byte] <= most; --byte) most -= totals[byte];
    bar |= byte << shift;
  }
  return std::bit_cast<float>(bar);
}

std::vector<Buffer<bool>> choose(std::span<const Level> levels, double threshold, Index most,
                                 int threads, Progress& progress) {
  const std::vector<Buffer<float>> costs = find_costs(levels, threads, progress);
  Index size = 0;
  for (const Level& level : levels) size += level.size();
  double bar = threshold > 0 ? std::log1p(threshold) : -1;
  if (most < size) {
    bar = std::max<double>(bar, bar_for_size(costs, most - levels[0].size(), threads));
  }
  std::vector<Buffer<bool>> keep;
  keep.emplace_back(levels[0].size(), true);
  for (const Buffer<float>& order : std::span(costs).subspan(1)) {
    Buffer<bool>& kept = keep.emplace_back(order.size());
    parallel_for(order.size(), kGrain, threads, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) kept[i] = order[i] > bar;
    });
  }
  return keep;
}

}  // namespace

Tables prune_by_entropy(const Trie& trie, double threshold, Index most, int threads,
                        Progress& progress) {
  const std::span<const Level> all = trie.levels();
  Tables tables = kept_ngrams(all, choose(all, threshold, most, threads, progress), threads);
  const std::vector<Level> levels = view(tables);
  Buffer<Node> suffixes;
  for (int n = 1; n < trie.order(); ++n) {
    suffixes = find_suffixes(std::span(levels).first(n + 1), suffixes, threads);
    normalise(tables[n - 1], levels[n], suffixes, threads, progress);
    progress.advance(1);
  }
  return tables;
}

}  // namespace nextword::ngram
