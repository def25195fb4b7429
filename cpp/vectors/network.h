#pragma once

#include <optional>
#include <span>
#include <vector>

#include "vectors/alias_table.h"
#include "vectors/huffman_tree.h"
#include "vectors/matrix.h"
#include "vectors/settings.h"
#include "vectors/subwords.h"

namespace nextword::vectors {

// What all workers share: the three matrices, each with its commonest row first, and their meaning.
struct Network {
  // `counts` has each word's frequency, highest first; `parts` is empty if there are no subwords.
  // Inputs and subwords start small and random, and outputs at zero.
  Network(const Settings& settings, std::span<const Index> counts, SubwordRows parts);

  // Whether any word's vector is other than its input row, trained in place.
  bool composes() const { return subwords.rows() > 0 || !frozen.empty(); }
  bool is_frozen(WordId word) const { return !frozen.empty() && frozen[word]; }

  // A word's vector is the mean of its input row and these rows of `subwords`.
  std::span<const WordId> parts_of(WordId word) const {
    return subwords.rows() == 0 || is_frozen(word) ? std::span<const WordId>() : parts[word];
  }

  // Between rows as they are trained and a whole input and output vector for each word. The
  // second form outlasts a change of vocabulary. Only the `given` words' inputs are in it.
  void from_whole_vectors(std::span<const WordId> given);
  void to_whole_vectors();

  Settings settings;
  std::vector<Index> counts;
  SubwordRows parts;
  std::vector<Index> subword_counts;
  std::vector<bool> frozen;         // for each word, or empty
  std::optional<AliasTable> noise;  // for negative sampling, whose outputs are words
  std::optional<HuffmanTree> tree;  // for hierarchical softmax, whose outputs are nodes
  Matrix inputs, outputs, subwords;
};

}  // namespace nextword::vectors
