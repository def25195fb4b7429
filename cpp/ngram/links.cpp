#include "ngram/links.h"

#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "ngram/search_batch.h"

namespace nextword::ngram {

void parallel_families(const Level& contexts, int threads, FunctionRef<void(Range, int)> body) {
  parallel_families(
      contexts.size(), [&](Index parent) { return contexts.first_child(parent); }, threads, body);
}

Buffer<Node> find_ngrams(const Level& contexts, const Level& ngrams, const Destination& there,
                         int threads) {
  check_nodes(std::max(ngrams.size(), there.ngrams.size()));
  Buffer<Node> nodes(ngrams.size());
  parallel_families(contexts, threads, [&](Range parents, int) {
    for (auto [parent, end] = parents; parent < end; ++parent) {
      if (const Node node = there.context_nodes[parent]; node != kNoNode) {
        prefetch(there.contexts.context(node));
      }
    }
    SearchBatch batch;
    Node* found = nodes.data() + contexts.first_child(parents.begin);
    int started = 0;
    const auto finish = [&] {
      std::fill_n(found, started, kNoNode);
      batch.run(there.ngrams, started, [&](int slot, Index node) { found[slot] = node; });
      found += std::exchange(started, 0);
    };
    for (auto [parent, end] = parents; parent < end; ++parent) {
      const Node node = there.context_nodes[parent];
      const Range family = node == kNoNode ? Range{} : there.contexts.children(node);
      for (auto [i, last] = contexts.children(parent); i < last; ++i) {
        const Symbol symbol = ngrams.symbol(i);
        batch.set(started, started, family, there.symbols.empty() ? symbol : there.symbols[symbol]);
        if (++started == kSlots) finish();
      }
    }
    finish();
  });
  return nodes;
}

Buffer<Node> find_suffixes(std::span<const Level> levels, std::span<const Node> shorter,
                           int threads) {
  const Index n = std::ssize(levels);
  const Level &ngrams = levels[n - 1], &contexts = levels[n - 2];
  if (n == 2) {
    check_nodes(ngrams.size());
    Buffer<Node> words(ngrams.size());
    for (Index i = 0; i < words.size(); ++i) words[i] = ngrams.symbol(i);
    return words;
  }
  Buffer<Node> nodes =
      find_ngrams(contexts, ngrams, {levels[n - 3], contexts, shorter, {}}, threads);
  require(std::ranges::count(nodes, kNoNode) == 0, "the model is damaged: some of its ", n,
          "-grams have no suffix");
  return nodes;
}

}  // namespace nextword::ngram
