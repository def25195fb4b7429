#include "ngram/prediction.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "ngram/search.h"

namespace nextword::ngram {
namespace {

// The weight of the n-grams of order n: the product of the back-offs of all longer contexts.
double weight_of_order(const State& state, int n) {
  double log_weight = 0;
  for (int i = n - 1; i < state.length; ++i) log_weight += state.suffixes[i].backoff;
  return std::exp(log_weight);
}

using Candidate = std::pair<WordId, double>;

bool better(const Candidate& a, const Candidate& b) {
  return a.second != b.second ? a.second > b.second : a.first < b.first;
}

// The best k so far, in a heap with the worst on top.
class Best {
 public:
  explicit Best(Index k) : k_(k) { heap_.reserve(k); }

  bool admits(const Candidate& candidate) const { return !full() || better(candidate, heap_[0]); }
  double least() const { return full() ? heap_[0].second : 0; }

  void add(const Candidate& candidate) {
    if (full()) {
      std::ranges::pop_heap(heap_, better);
      heap_.pop_back();
    }
    heap_.push_back(candidate);
    std::ranges::push_heap(heap_, better);
  }

  std::vector<Candidate> sorted() && {
    std::ranges::sort_heap(heap_, better);
    return std::move(heap_);
  }

 private:
  bool full() const { return std::ssize(heap_) == k_; }

  Index k_;
  std::vector<Candidate> heap_;
};

// Calls visit(node) for each node of the family whose log probability reaches the bar, and each
// visit returns the new bar. Most blocks fail one vectorised test.
template <typename Visit>
void scan(const Level& level, Range family, float bar, const Visit& visit) {
  constexpr Index kBlock = 64;
  const auto code_of = [&](float value) -> std::uint32_t {  // the codebook is sorted
    if (!level.quantised()) return 0;
    return std::ranges::lower_bound(level.log_probs, value) - level.log_probs.begin();
  };
  std::uint32_t code = code_of(bar);
  for (Index begin = family.begin; begin < family.end; begin += kBlock) {
    const Index end = std::min(begin + kBlock, family.end);
    unsigned any = 0;
    if (level.quantised()) {
      for (Index i = begin; i < end; ++i) any |= level.symbols[i] % kCodes >= code;
    } else {
      for (Index i = begin; i < end; ++i) any |= level.log_probs[i] >= bar;
    }
    if (any == 0) continue;
    for (Index i = begin; i < end; ++i) {
      if (level.log_prob(i) >= bar) bar = visit(i);
    }
    code = code_of(bar);
  }
}

}  // namespace

Buffer<double> distribution(const Trie& trie, const State& state) {
  Buffer<double> result(trie.alphabet().size());
  std::ranges::transform(trie.unigrams().probabilities, result.begin(),
                         [weight = weight_of_order(state, 1)](double p) { return weight * p; });
  for (int n = 2; n <= state.length + 1; ++n) {
    const Level& level = trie.level(n);
    const double weight = weight_of_order(state, n);
    for (auto [i, end] = state.suffixes[n - 2].family(); i < end; ++i) {
      result[trie.alphabet().word(level.symbol(i))] = weight * std::exp(double{level.log_prob(i)});
    }
  }
  return result;
}

// The longest context comes first: it has the likeliest words, which raise the bar for the rest.
std::vector<Candidate> top_k(const Trie& trie, const State& state, Index k) {
  require(k >= 1, "k must be at least 1, not ", k);
  Best best(std::min(k, trie.alphabet().size()));
  const auto has_longer_match = [&](int n, Symbol symbol) {
    if (n > state.length) return false;
    const Level& longer = trie.level(n + 1);
    return Search(longer, state.suffixes[n - 1].family(), symbol).finish(longer) >= 0;
  };
  for (int n = state.length + 1; n >= 2; --n) {
    const Level& level = trie.level(n);
    const double weight = weight_of_order(state, n);
    const auto bar = [&] {
      constexpr float kRounding = 1e-4f;
      if (best.least() == 0) return -std::numeric_limits<float>::infinity();
      return static_cast<float>(std::log(best.least() / weight)) - kRounding;
    };
    scan(level, state.suffixes[n - 2].family(), bar(), [&](Index node) {
      const Candidate candidate{trie.alphabet().word(level.symbol(node)),
                                weight * std::exp(double{level.log_prob(node)})};
      if (best.admits(candidate) && !has_longer_match(n, level.symbol(node))) best.add(candidate);
      return bar();
    });
  }
  const auto& [probabilities, ranking] = trie.unigrams();
  const double weight = weight_of_order(state, 1);
  for (Index rank = 0; rank < std::ssize(ranking); ++rank) {
    const WordId word = weight == 0 ? static_cast<WordId>(rank) : ranking[rank];  // all are equal
    const Candidate candidate{word, weight * probabilities[word]};
    if (!best.admits(candidate)) break;
    if (!has_longer_match(1, trie.alphabet().symbol(word))) best.add(candidate);
  }
  return std::move(best).sorted();
}

}  // namespace nextword::ngram
