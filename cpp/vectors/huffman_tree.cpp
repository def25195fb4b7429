#include "vectors/huffman_tree.h"

#include "base/errors.h"

namespace nextword::vectors {
namespace {

void add_scaled(float* target, const float* source, double factor, Index dim) {
  for (Index d = 0; d < dim; ++d) target[d] += static_cast<float>(factor) * source[d];
}

}  // namespace

// Words and finished nodes both wait in order of count, so the two lightest are at their ends.
HuffmanTree::HuffmanTree(std::span<const Index> counts)
    : nodes_(static_cast<WordId>(counts.size() - 1)),
      counts_(nodes_),
      links_(nodes_ + counts.size()),
      ones_(nodes_) {
  require(nodes_ > 0, "hierarchical softmax chooses between words, but there is only one");
  counts_.insert(counts_.end(), counts.begin(), counts.end());
  Index word = std::ssize(counts_) - 1, node = nodes_ - 1;
  for (WordId parent = nodes_ - 1; parent >= 0; --parent) {
    for (const unsigned side : {0, 1}) {
      const bool takes_word = word >= nodes_ && (node == parent || counts_[word] <= counts_[node]);
      const Index child = takes_word ? word-- : node--;
      links_[child] = 2 * parent + side;
      counts_[parent] += counts_[child];
      if (side == 1) ones_[parent] = counts_[child];
    }
  }
}

// Each node on a word's path adds its vector times (side - the share on side 1). That averages
// to zero over the node's words, so it leaves the differences of the nodes above as they are.
Matrix HuffmanTree::to_words(const Matrix& nodes) const {
  Matrix words = Matrix::zeros(nodes_ + 1, nodes.dim());
  for (WordId word = 0; word <= nodes_; ++word) {
    climb(word, [&](WordId node, unsigned side) {
      add_scaled(words[word], nodes[node], side - count_under(node, 1) / counts_[node],
                 nodes.dim());
    });
  }
  return words;
}

Matrix HuffmanTree::to_nodes(const Matrix& words) const {
  Matrix nodes = Matrix::zeros(nodes_, words.dim());
  for (WordId word = 0; word <= nodes_; ++word) {
    climb(word, [&](WordId node, unsigned side) {
      const double share = counts_[nodes_ + word] / count_under(node, side);
      add_scaled(nodes[node], words[word], side ? share : -share, words.dim());
    });
  }
  return nodes;
}

}  // namespace nextword::vectors
