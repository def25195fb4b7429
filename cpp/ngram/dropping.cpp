#include "ngram/dropping.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"

namespace nextword::ngram {

Buffer<Node> new_places(std::span<const bool> keep, int threads) {
  constexpr Index kBlock = 1 << 16;
  const Index size = std::ssize(keep);
  const Index blocks = ceil_div(size, kBlock);
  const auto block = [&](Index b) {
    return keep.subspan(b * kBlock, std::min(kBlock, size - b * kBlock));
  };
  std::vector<Node> before(blocks + 1, 0);
  parallel_tasks(blocks, threads,
                 [&](Index b, int) { before[b + 1] = std::ranges::count(block(b), true); });
  std::partial_sum(before.begin(), before.end(), before.begin());
  Buffer<Node> places(size + 1);
  parallel_tasks(blocks, threads, [&](Index b, int) {
    std::exclusive_scan(block(b).begin(), block(b).end(), &places[b * kBlock], before[b]);
  });
  places[size] = before.back();
  return places;
}

Tables kept_ngrams(std::span<const Level> levels, std::span<const Buffer<bool>> keep, int threads) {
  Tables tables(levels.size());
  const Buffer<Node> new_symbols = new_places(keep[0], threads);
  Buffer<Node> child_places;
  for (Index n = std::ssize(tables) - 1; n >= 0; --n) {
    const Level& old = levels[n];
    Buffer<Node> places = new_places(keep[n], threads);
    const Index size = places[old.size()];
    Table& table = tables[n] = {symbol_buffer(size), Buffer<float>(size), {}};
    if (old.has_children()) {
      table.contexts = Buffer<Context>(size + 1);
      table.contexts[size] = {static_cast<Node>(tables[n + 1].size()), 0};
    }
    parallel_for(old.size(), 1 << 14, threads, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        if (!keep[n][i]) continue;
        table.symbols[places[i]] = new_symbols[old.symbol(i)];
        table.log_probs[places[i]] = old.log_prob(i);
        if (old.has_children()) {
          table.contexts[places[i]] = {child_places[old.first_child(i)], old.backoff(i)};
        }
      }
    });
    child_places = std::move(places);
  }
  return tables;
}

}  // namespace nextword::ngram
