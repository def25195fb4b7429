// The arrays that hold the n-grams of one order.
//
// An n-gram's node is its place in them. Nodes are sorted by their symbols, first to last, so the
// n-grams that extend one context (its children, a family) lie together in the next order's table.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/function_ref.h"
#include "ngram/alphabet.h"

namespace nextword::ngram {

inline constexpr int kMaxOrder = 32;

// A search compares this many symbols at once, so that many more follow a table's last.
inline constexpr int kWindow = 16;

// A node of a table that is being built.
using Node = std::uint32_t;
inline constexpr Node kNoNode = std::numeric_limits<Node>::max();

using Count = std::uint32_t;

struct Range {
  Index begin = 0, end = 0;

  Index size() const { return end - begin; }
  bool contains(Index i) const { return begin <= i && i < end; }
};

// An n-gram in its role as the context of longer ones.
struct Context {
  Node first_child;  // modulo 2^32
  float backoff;
};

struct Table {
  Index size() const { return symbols.size() - kWindow; }

  Buffer<Symbol> symbols;    // each n-gram's last; made by symbol_buffer()
  Buffer<float> log_probs;   // natural logarithms, as the back-offs are
  Buffer<Context> contexts;  // one more than the nodes, to end the last family; none at the top
};

// From the unigrams up.
using Tables = std::vector<Table>;

// Refuses more n-grams than a Node can number. Only a model that was built in parts has so many.
void check_nodes(Index size);

// Room for `size` symbols, with the padding after them.
Buffer<Symbol> symbol_buffer(Index size);

// The symbols of the unigram table: 0, 1, 2 and so on.
Buffer<Symbol> unigram_symbols(Index size);

inline Range family(std::span<const Context> contexts, Index parent) {
  return {contexts[parent].first_child, contexts[parent + 1].first_child};
}

// Calls body(parents, worker) in parallel, on runs of contexts that have about as many children.
// The runs do not depend on the number of threads.
void parallel_families(Index parents, FunctionRef<Index(Index)> first_child, int threads,
                       FunctionRef<void(Range, int)> body);

inline void parallel_families(std::span<const Context> contexts, int threads,
                              FunctionRef<void(Range, int)> body) {
  const auto first_child = [&](Index parent) -> Index { return contexts[parent].first_child; };
  parallel_families(std::ssize(contexts) - 1, first_child, threads, body);
}

}  // namespace nextword::ngram
