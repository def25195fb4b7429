#pragma once

#include <span>
#include <vector>

#include "text/word_id.h"
#include "vectors/matrix.h"

namespace nextword::vectors {

// The tree of hierarchical softmax (Mikolov et al. 2013, equation 3). Its leaves are the words,
// and each inner node has a vector that decides between its two sides, 0 and 1. Nodes are
// numbered by falling count, so the root is 0.
class HuffmanTree {
 public:
  // The words' counts, highest first.
  explicit HuffmanTree(std::span<const Index> counts);

  // The total count of the words under each node.
  std::span<const Index> node_counts() const { return std::span(counts_).first(nodes_); }

  // Calls visit(node, side) for each node from the word's parent up to the root.
  template <typename Visit>
  void climb(WordId word, const Visit& visit) const {
    for (std::uint32_t at = nodes_ + word; at != 0;) {
      const std::uint32_t link = links_[at];
      at = link / 2;
      visit(static_cast<WordId>(at), link % 2);
    }
  }

  // New text changes the counts and so the tree, and then the nodes' vectors mean nothing. They
  // are therefore kept as a vector for each word, such that a node's vector is the mean over the
  // words on its side 1 less the mean on its side 0, weighted by count. That form suits any tree.
  Matrix to_words(const Matrix& nodes) const;
  Matrix to_nodes(const Matrix& words) const;

 private:
  // The count under one side of a node.
  double count_under(WordId node, unsigned side) const {
    return side ? ones_[node] : counts_[node] - ones_[node];
  }

  WordId nodes_;
  std::vector<Index> counts_;         // of the nodes, and then of the words
  std::vector<std::uint32_t> links_;  // likewise: 2 * parent + side
  std::vector<Index> ones_;           // the count on each node's side 1
};

}  // namespace nextword::vectors
