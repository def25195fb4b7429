#include "ngram/table.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/errors.h"
#include "base/parallel.h"

namespace nextword::ngram {

void check_nodes(Index size) {
  require(size < kNoNode, size, " n-grams of one order; the limit for this is ", kNoNode - 1);
}

Buffer<Symbol> symbol_buffer(Index size) {
  Buffer<Symbol> symbols(size + kWindow);
  std::fill_n(symbols.data() + size, kWindow, 0);
  return symbols;
}

Buffer<Symbol> unigram_symbols(Index size) {
  Buffer<Symbol> symbols = symbol_buffer(size);
  std::iota(symbols.data(), symbols.data() + size, 0);
  return symbols;
}

void parallel_families(Index parents, FunctionRef<Index(Index)> first_child, int threads,
                       FunctionRef<void(Range, int)> body) {
  constexpr Index kWorkPerTask = 8192;
  const auto work_before = [&](Index parent) { return parent + first_child(parent); };
  const auto first_parent = [&](Index task) {
    const auto all = std::views::iota(Index{0}, parents);
    return std::ranges::lower_bound(all, task * kWorkPerTask, {}, work_before) - all.begin();
  };
  parallel_tasks(ceil_div(work_before(parents), kWorkPerTask), threads, [&](Index t, int worker) {
    body({static_cast<Index>(first_parent(t)), static_cast<Index>(first_parent(t + 1))}, worker);
  });
}

}  // namespace nextword::ngram
