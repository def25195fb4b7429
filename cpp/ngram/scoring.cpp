#include "ngram/scoring.h"

#include "base/parallel.h"
#include "ngram/search_batch.h"
#include "text/ids.h"

namespace nextword::ngram {
namespace {

constexpr int kBlock = SearchBatch::kCapacity;

// Scores a block of tokens one order at a time. A token's look-ups depend on each other, but those
// of different tokens do not, so the memory system can work on many at once.
class BlockScorer {
 public:
  explicit BlockScorer(const Trie& trie) : trie_(trie) {}

  // Scores ids[range]. The outputs are indexed as the ids are.
  void score(std::span<const WordId> ids, Range range, float* log_probs, std::uint8_t* lengths) {
    while (range.size() > 0) {
      // A block starts with the history of its first token; the text starts with a boundary.
      const Index first = std::max<Index>(range.begin - (trie_.order() - 1), -1);
      const int size = static_cast<int>(std::min<Index>(kBlock, range.end - first));
      for (int i = 0; i < size; ++i) {
        symbols_[i] = trie_.alphabet().symbol(first + i < 0 ? kBoundary : ids[first + i]);
      }
      match(size);
      const int skip = static_cast<int>(range.begin - first);
      for (int i = skip; i < size; ++i) {
        log_probs[first + i] = trie_.level(lengths_[i]).log_prob(nodes_[i]) + backoffs_[i];
      }
      if (lengths != nullptr) std::copy(lengths_ + skip, lengths_ + size, lengths + range.begin);
      range.begin = first + size;
    }
  }

 private:
  // For each token, finds the longest n-gram that ends there, and the back-offs of longer contexts.
  void match(int size) {
    for (int i = 0; i < size; ++i) {
      nodes_[i] = symbols_[i];
      lengths_[i] = 1;
      backoffs_[i] = 0;
      matches_[i] = {symbols_[i], i};
    }
    symbols_[size] = 0;
    lengths_[size] = 0;
    backoffs_[size] = 0;
    int count = size;
    for (int n = 2; n <= trie_.order() && count > 0; ++n) count = lengthen(n, count);
  }

  // From the `count` matches of order n - 1 to those of order n, whose number it returns.
  int lengthen(int n, int count) {
    const Level contexts = trie_.level(n - 1), level = trie_.level(n);
    for (int m = 0; m < count; ++m) {
      const auto [node, end] = matches_[m];
      const int next = end + 1;
      const Range family = contexts.children(node);
      backoffs_[next] += contexts.backoff(node);
      // An n-gram can be there only if its suffix is.
      batch_.add(level, Search(family, symbols_[next], trie_.per_symbol()), next,
                 (family.size() > 0) & (lengths_[next] == n - 1));
    }
    count = 0;
    batch_.run(level, [&](int token, const Search& search) {
      matches_[count] = {search.node(), token};
      count += search.found();
    });
    for (int m = 0; m < count; ++m) {
      const auto [node, token] = matches_[m];
      nodes_[token] = node;
      lengths_[token] = static_cast<std::uint8_t>(n);
      backoffs_[token] = 0;
      if (level.has_children()) __builtin_prefetch(level.context(node));
    }
    return count;
  }

  struct Match {
    Index node;
    int token;
  };

  const Trie& trie_;
  SearchBatch batch_;
  Match matches_[kBlock + 1];
  Symbol symbols_[kBlock + 1];
  Index nodes_[kBlock];
  std::uint8_t lengths_[kBlock + 1];
  float backoffs_[kBlock + 1];
};

}  // namespace

void score(const Trie& trie, std::span<const WordId> ids, std::span<float> log_probs,
           std::span<std::uint8_t> lengths, int threads, Progress& progress) {
  constexpr Index kTask = 1 << 13;
  const Index size = std::ssize(ids);
  text::check_ids(ids, trie.alphabet().size());
  parallel_tasks(ceil_div(size, kTask), threads, [&](Index task, int) {
    const Range range{task * kTask, std::min(size, (task + 1) * kTask)};
    BlockScorer(trie).score(ids, range, log_probs.data(),
                            lengths.empty() ? nullptr : lengths.data());
    progress.advance(range.size());
  });
}

void score_sentences(const Trie& trie, std::span<const WordId> ids, std::span<float> log_probs) {
  BlockScorer(trie).score(ids, {0, std::ssize(ids)}, log_probs.data(), nullptr);
}

}  // namespace nextword::ngram
