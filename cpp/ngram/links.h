// Finding the n-grams of one table in another, a whole order at a time.
#pragma once

#include "ngram/level.h"

namespace nextword::ngram {

// parallel_families() for a level that has children.
void parallel_families(const Level& contexts, int threads, FunctionRef<void(Range, int)> body);

// Where to look for n-grams: a level, and the one below it.
struct Destination {
  const Level& contexts;
  const Level& ngrams;
  std::span<const Node> context_nodes;  // what each sought n-gram's context is there, or kNoNode
  std::span<const Symbol> symbols;      // what each symbol is there; empty if they are the same
};

// For each of `ngrams`, which are the children of `contexts`, its node there or kNoNode.
Buffer<Node> find_ngrams(const Level& contexts, const Level& ngrams, const Destination& there,
                         int threads);

// For each n-gram of the last level, the node of that n-gram without its first word. `shorter` is
// the result for one level fewer; bigrams need none.
Buffer<Node> find_suffixes(std::span<const Level> levels, std::span<const Node> shorter,
                           int threads);

}  // namespace nextword::ngram
