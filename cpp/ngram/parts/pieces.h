#pragma once

#include "ngram/parts/site.h"

namespace nextword::ngram {

// The finished tables of each part, until they are joined.
class Pieces {
 public:
  Pieces(Site& site, int order);

  // Comes first, if any n-grams are pruned.
  void keep_words(std::span<const bool> keep);

  // A part's n-grams. `keep` is empty if all are kept.
  void add(int n, Index part, Buffer<Symbol> symbols, Buffer<float> probabilities,
           std::span<const bool> keep);

  // The same n-grams as contexts, once the next order is smoothed.
  void add_contexts(int n, Index part, Buffer<Context> contexts, std::span<const bool> keep,
                    std::span<const bool> keep_children);

  // The model's tables, which are on disk if they are large; nothing on a rank that is no receiver.
  Tables join();

 private:
  struct Piece {
    Stored<Symbol> symbols;
    Stored<float> log_probs;
    Stored<Context> contexts;
  };

  // Each part's first node in the model, and the end of the last.
  std::vector<Index> first_nodes(int n) const;

  template <typename T, typename Fill>
  Buffer<T> join_array(std::span<const Index> first, Index extra, Index model_bytes,
                       const Fill& fill);

  Site& site_;
  std::vector<std::vector<Piece>> pieces_;  // by order and part
  Buffer<Node> new_symbols_;                // empty unless n-grams are pruned
};

}  // namespace nextword::ngram
