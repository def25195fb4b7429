#include "ngram/arpa/paths.h"

#include <numeric>
#include <ranges>

#include "ngram/search_batch.h"

namespace nextword::ngram::arpa {

void descend(const Tables& tables, int n, std::span<Node> nodes, const Symbol* symbols) {
  const std::span<const Context> contexts = tables[n - 2].contexts;
  const Level level = view(tables[n - 1], tables[0].size());
  SearchBatch batch;
  for (Index first = 0; first < std::ssize(nodes); first += kSlots) {
    const int size = static_cast<int>(std::min<Index>(kSlots, std::ssize(nodes) - first));
    Node* const some = &nodes[first];
    const Slots present = Slots::where(size, [&](int i) { return some[i] != kNoNode; });
    present.for_each([&](Index i) {
      prefetch(&contexts[some[i]]);
      prefetch(&contexts[some[i] + 1]);
    });
    int count = 0;
    present.for_each([&](Index i) {
      batch.set(count++, i, family(contexts, std::exchange(some[i], kNoNode)), symbols[first + i]);
    });
    batch.run(level, count, [&](int i, Index node) { some[i] = static_cast<Node>(node); });
  }
}

void ascend(const Level& parents, std::span<Index> nodes) {
  if (nodes.empty()) return;
  const auto all = std::views::iota(Index{0}, parents.size());
  const auto family_end = [&](Index parent) { return parents.first_child(parent + 1); };
  Index parent = *std::ranges::upper_bound(all, nodes[0], {}, family_end);
  for (Index& node : nodes) {
    parent += family_end(parent) <= node;  // the usual step, taken without a branch
    while (family_end(parent) <= node) ++parent;
    node = parent;
  }
}

void spell(std::span<const Level> levels, Range nodes, std::vector<Symbol>& rows) {
  const Index n = std::ssize(levels);
  std::vector<Index> path(nodes.size());
  std::iota(path.begin(), path.end(), nodes.begin);
  rows.resize(nodes.size() * n);
  for (Index k = n - 1; k >= 0; --k) {
    const Level level = levels[k];
    if (k < n - 1) ascend(level, path);
    for (Index i = 0; i < nodes.size(); ++i) rows[i * n + k] = level.symbol(path[i]);
  }
}

std::vector<Level> views(const Tables& tables, int n) {
  std::vector<Level> levels;
  for (const Table& table : std::span(tables).first(n))
    levels.push_back(view(table, tables[0].size()));
  return levels;
}

}  // namespace nextword::ngram::arpa
