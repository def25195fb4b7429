#include "ngram/scoring.h"

#include "base/parallel.h"
#include "ngram/search_batch.h"
#include "text/ids.h"

namespace nextword::ngram {
namespace {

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
      const int size = static_cast<int>(std::min<Index>(kSlots, range.end - first));
      match(ids.data(), first, size);
      const int skip = static_cast<int>(range.begin - first);
      for (int i = skip; i < size; ++i) log_probs[first + i] = *log_probs_[i] + backoffs_[i];
      if (lengths != nullptr) std::copy(lengths_ + skip, lengths_ + size, lengths + range.begin);
      range.begin = first + size;
    }
  }

 private:
  // For each token, finds the longest n-gram that ends there, and the back-offs of longer contexts.
  void match(const WordId* ids, Index first, int size) {
    for (int i = 0; i < size; ++i) {
      symbols_[i] = trie_.alphabet().symbol(first + i < 0 ? kBoundary : ids[first + i]);
      backoffs_[i] = 0;
    }
    const Slots tokens(size);
    Slots matches = tokens;
    record(1, matches, [&](int token) { return symbols_[token]; });
    for (int n = 2; n <= trie_.order() && matches.any(); ++n) {
      const Level contexts = trie_.level(n - 1), level = trie_.level(n);
      // An n-gram can be there only if its prefix and its suffix are.
      const Slots with_prefix = matches.successors() & tokens, possible = with_prefix & matches;
      possible.for_each([&](int token) {
        batch_.start(token, level, contexts.children(nodes_[token - 1]), symbols_[token]);
      });
      matches = batch_.finish(level, possible);
      (with_prefix ^ matches).for_each([&](int token) {
        backoffs_[token] += contexts.backoff(nodes_[token - 1]);
        prefetch(log_probs_[token]);
      });
      record(n, matches, [&](int token) { return batch_.node(token); });
    }
  }

  // Notes the n-grams that matched, and asks for what will be read of each next.
  template <typename NodeOf>
  void record(int n, const Slots& matches, const NodeOf& node_of) {
    const Level level = trie_.level(n);
    matches.for_each([&](int token) {
      const Index node = nodes_[token] = node_of(token);
      log_probs_[token] = &level.log_prob(node);
      lengths_[token] = n;
      prefetch(level.has_children() ? static_cast<const void*>(level.context(node))
                                    : log_probs_[token]);
    });
  }

  const Trie& trie_;
  SearchBatch batch_;
  Symbol symbols_[kSlots];
  Index nodes_[kSlots];
  const float* log_probs_[kSlots];
  int lengths_[kSlots];
  float backoffs_[kSlots];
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
