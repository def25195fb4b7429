#include "ngram/scoring.h"

#include "base/parallel.h"
#include "ngram/search_batch.h"
#include "text/ids.h"

namespace nextword::ngram {
namespace {

// A family ends where that of the next node starts, which may be in the next cache line.
void prefetch_context(const Level& level, Index node) {
  if (!level.has_children()) return;
  prefetch(level.context(node));
  prefetch(level.context(node + 1));
}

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
      const Level* const levels = trie_.levels().data();
      pipeline(
          skip, size,
          [&](Index i) { prefetch(values_[i] = &levels[lengths_[i] - 1].log_prob(nodes_[i])); },
          [&](Index i) { log_probs[first + i] = *values_[i] + backoffs_[i]; });
      if (lengths != nullptr) std::copy(lengths_ + skip, lengths_ + size, lengths + range.begin);
      range.begin = first + size;
    }
  }

 private:
  // For each token, finds the longest n-gram that ends there, and the back-offs of longer contexts.
  void match(const WordId* ids, Index first, int size) {
    const Symbol* const symbol_of = trie_.alphabet().symbols().data();
    const auto id = [&](Index i) { return first + i < 0 ? kBoundary : ids[first + i]; };
    const Level unigrams = trie_.level(1);
    pipeline(
        0, size, [&](Index i) { prefetch(symbol_of + id(i)); },
        [&](Index i) {
          symbols_[i] = symbol_of[id(i)];
          prefetch_context(unigrams, symbols_[i]);
        });
    std::copy_n(symbols_, size, nodes_);
    std::fill_n(lengths_, size, 1);
    std::fill_n(backoffs_, size, 0);
    const Slots tokens = Slots::where(size, [](int) { return true; });
    Slots matches = tokens;
    for (int n = 2; n <= trie_.order() && matches.any(); ++n) {
      lengthen(n, matches.successors() & tokens, matches);
      matches = Slots::where(size, [&](int i) { return lengths_[i] == n; });
    }
  }

  // An n-gram can be there only if its prefix and its suffix are.
  void lengthen(int n, const Slots& with_prefix, const Slots& with_suffix) {
    const Level contexts = trie_.level(n - 1), level = trie_.level(n);
    Index count = 0;
    (with_prefix & with_suffix).for_each([&](Index token) {
      const Index context = nodes_[token - 1];
      const Range family = contexts.children(context);
      backoffs_[token] = contexts.backoff(context);
      batch_.set(count++, token, family, symbols_[token]);
    });
    (with_prefix - with_suffix).for_each([&](Index token) {
      backoffs_[token] += contexts.backoff(nodes_[token - 1]);
    });
    batch_.run(level, count, [&](int token, Index node) {
      nodes_[token] = node;
      lengths_[token] = n;
      backoffs_[token] = 0;
      prefetch_context(level, node);
    });
  }

  const Trie& trie_;
  SearchBatch batch_;
  Symbol symbols_[kSlots];
  Index nodes_[kSlots];
  std::int16_t lengths_[kSlots];
  float backoffs_[kSlots];
  const float* values_[kSlots];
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
