#include "ngram/trie.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"

namespace nextword::ngram {
namespace {

constexpr Index kGrain = 1 << 16;

// Whether holds(i) for every i below `count`. It does not stop early, so that it vectorises.
template <typename Holds>
bool for_all(Index count, int threads, const Holds& holds) {
  std::atomic<bool> all = true;
  parallel_for(count, kGrain, threads, [&](Index begin, Index end) {
    unsigned failures = 0;
    for (Index i = begin; i < end; ++i) failures |= !holds(i);
    if (failures != 0) all = false;
  });
  return all;
}

bool is_logarithm(float value) { return value < std::numeric_limits<float>::infinity(); }

bool ngrams_are_sound(const Level& level, Symbol words, int threads) {
  return (level.code_bits == 0 || level.code_bits == kCodeBits) && level.size() >= 0 &&
         std::ssize(level.log_probs) == (level.quantised() ? kCodes : level.size()) &&
         for_all(std::ssize(level.symbols), threads,
                 [&](Index i) { return level.symbol(i) < words; }) &&
         for_all(std::ssize(level.log_probs), threads,
                 [&](Index i) { return is_logarithm(level.log_probs[i]); });
}

bool contexts_are_sound(const Level& level, Index children, Index words, int threads) {
  const Index size = level.size();
  return std::ssize(level.contexts) == (size + 1) * (level.quantised() ? 1 : 2) &&
         level.backoffs.size() == (level.quantised() ? kCodes : 0) && level.block_bits >= 0 &&
         level.block_bits <= kOneBlock &&
         std::ssize(level.bases) == (size >> level.block_bits) + 1 &&
         std::ranges::all_of(level.bases, [&](Index b) { return b >= 0 && b <= children; }) &&
         level.first_child(0) == 0 && level.first_child(size) == children &&
         for_all(size, threads, [&](Index i) {
           const Index family_size = level.children(i).size();
           return family_size >= 0 && family_size <= words && is_logarithm(level.backoff(i));
         });
}

Index vocabulary_size(const std::vector<Level>& levels) {
  require(!levels.empty() && levels.size() <= kMaxOrder, "a model of order ", levels.size(),
          "; the order must be from 1 to ", kMaxOrder);
  return levels[0].size();
}

}  // namespace

Trie::Trie(std::vector<Level> levels, int threads)
    : levels_(std::move(levels)), alphabet_(vocabulary_size(levels_)) {
  const Index words = alphabet_.size();
  for (Level& level : levels_) level.per_symbol = 1.0f / words;
  for (int n = order(); n >= 1; --n) {
    require(ngrams_are_sound(level(n), static_cast<Symbol>(words), threads) &&
                (n == order() ? !level(n).has_children()
                              : contexts_are_sound(level(n), level(n + 1).size(), words, threads)),
            "the arrays of the ", n, "-grams do not fit together");
  }
}

const Trie::Unigrams& Trie::unigrams() const {
  std::call_once(unigrams_made_, [this] {
    auto& [probabilities, ranking] = unigrams_;
    probabilities.resize(alphabet_.size());
    for (WordId word = 0; word < alphabet_.size(); ++word) {
      probabilities[word] = std::exp(double{level(1).log_prob(alphabet_.symbol(word))});
    }
    ranking.resize(alphabet_.size());
    std::iota(ranking.begin(), ranking.end(), 0);
    std::ranges::stable_sort(ranking, std::greater(),
                             [this](WordId word) { return unigrams_.probabilities[word]; });
  });
  return unigrams_;
}

}  // namespace nextword::ngram
