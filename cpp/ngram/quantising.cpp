#include "ngram/quantising.h"

#include "base/errors.h"
#include "base/parallel.h"
#include "ngram/codebook.h"

namespace nextword::ngram {
namespace {

constexpr Index kGrain = 1 << 15;

// What is left of 32 bits beside a code.
constexpr Index kRoom = Index{1} << (32 - kCodeBits);

// Whether every node's first child is near enough to that of the first node of its block.
bool blocks_fit(const Level& level, int block_bits) {
  const Index block = Index{1} << block_bits;
  for (Index first = 0; first <= level.size(); first += block) {
    const Index last = std::min(first + block - 1, level.size());
    if (level.first_child(last) - level.first_child(first) >= kRoom) return false;
  }
  return true;
}

void quantise_contexts(const Level& level, QuantisedTable& table, int threads) {
  const Index size = level.size();
  while (!blocks_fit(level, table.block_bits)) --table.block_bits;
  for (Index block = 0; block <= size >> table.block_bits; ++block) {
    table.bases.push_back(level.first_child(block << table.block_bits));
  }
  const Codebook book(size, [&](Index i) { return level.backoff(i); }, threads);
  table.backoffs = book.values();
  table.contexts = Buffer<std::uint32_t>(size + 1);
  parallel_for(size + 1, kGrain, threads, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      table.contexts[i] = static_cast<std::uint32_t>(level.first_child(i)) << kCodeBits |
                          (i < size ? book.code(level.backoff(i)) : 0);
    }
  });
}

}  // namespace

QuantisedTable quantise(const Trie& trie, int n, int threads) {
  require(n >= 1 && n <= trie.order(), "a model of order ", trie.order(), " has no ", n, "-grams");
  require(trie.alphabet().size() <= kRoom, "a model of ", trie.alphabet().size(),
          " words cannot be quantised; the limit is ", kRoom);
  const Level& level = trie.level(n);
  const Codebook book(level.size(), [&](Index i) { return level.log_prob(i); }, threads);
  QuantisedTable table;
  table.log_probs = book.values();
  table.symbols = symbol_buffer(level.size());
  parallel_for(level.size(), kGrain, threads, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      table.symbols[i] = level.symbol(i) << kCodeBits | book.code(level.log_prob(i));
    }
  });
  if (level.has_children()) quantise_contexts(level, table, threads);
  return table;
}

}  // namespace nextword::ngram
