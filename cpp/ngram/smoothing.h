// What a smoother sees: the n-grams of one order, a family at a time.
//
// Every smoother fills in the same back-off form:
//   p(w | h) = the probability of the n-gram h w, if it is kept
//            = backoff(h) p(w | h') otherwise, where h' is h without its first word.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/parallel.h"
#include "base/prefetch.h"
#include "ngram/estimation.h"
#include "ngram/parts.h"

namespace nextword::ngram {

// The words w that were seen after one context h.
struct Family {
  bool kept(Index i) const { return keep == nullptr || keep[i]; }

  // c(h): the sum of the counts.
  double total() const {
    Index sum = 0;
    for (Index i = 0; i < size; ++i) sum += counts[i];
    return sum;
  }

  Index size;
  bool opens_sentence;   // whether h starts with `<s>`
  const Count* counts;   // c(h w); 0 only for a unigram
  const bool* keep;      // false for an n-gram that is pruned; null if none is
  const float* lower;    // p(w | h'); for unigrams, the uniform distribution
  float* probabilities;  // p(w | h), to be filled in
};

struct Order {
  bool is_highest() const { return n == settings.order; }

  // Calls smooth(family), which returns backoff(h), for each context that has children.
  template <typename Smooth>
  void for_each_family(const Smooth& smooth) const;

  int n;
  const Settings& settings;
  Counts& ngrams;                          // those of one part
  std::span<const Count> counts;           // theirs, plain or adjusted as the smoother asks
  const CountsOfCounts& counts_of_counts;  // over all the parts
  Range opening;                           // the contexts that start with `<s>`
  std::span<const bool> keep;
  std::span<const float> lower;
  std::span<float> probabilities;
  Progress& progress;
};

CountsOfCounts count_counts(std::span<const Count> counts, int threads);

// The smoothers, each in a file of its own under smoothers/.
Discounts maximum_likelihood(const Order& order);
Discounts laplace(const Order& order);
Discounts good_turing(const Order& order);
Discounts witten_bell(const Order& order);
Discounts modified_kneser_ney(const Order& order);
Discounts original_kneser_ney(const Order& order);
Discounts stupid_backoff(const Order& order);

// Interpolation with the shorter context. Each n-gram keeps own(c(h w)) of `total`, and the rest,
// with all that pruned n-grams had, is shared out as p(w | h') is. Returns that rest, gamma(h):
//   p(w | h) = own(c(h w)) / total + gamma(h) p(w | h')
template <typename Own>
double interpolate(const Family& family, double total, const Own& own) {
  double rest = total;
  for (Index i = 0; i < family.size; ++i) rest -= family.kept(i) ? own(family.counts[i]) : 0;
  const double scale = 1 / total;
  for (Index i = 0; i < family.size; ++i) {
    family.probabilities[i] = (own(family.counts[i]) + rest * family.lower[i]) * scale;
  }
  return rest * scale;
}

template <typename Smooth>
void Order::for_each_family(const Smooth& smooth) const {
  const std::span<Context> contexts = ngrams.parents;
  std::vector<std::vector<float>> scratch(worker_count(settings.threads));
  parallel_families(contexts, settings.threads, [&](Range parents, int worker) {
    const Index first = contexts[parents.begin].first_child;
    std::vector<float>& gathered = scratch[worker];
    gathered.resize(contexts[parents.end].first_child - first);
    gather(lower.data(), ngrams.suffixes.data() + first, std::ssize(gathered), gathered.data());

    for (Index parent = parents.begin; parent < parents.end; ++parent) {
      const auto [begin, end] = family(contexts, parent);
      contexts[parent].backoff =
          begin == end ? 1
                       : smooth(Family{end - begin, opening.contains(parent), &counts[begin],
                                       keep.empty() ? nullptr : &keep[begin],
                                       &gathered[begin - first], &probabilities[begin]});
    }
    progress.advance(0);
  });
}

}  // namespace nextword::ngram
