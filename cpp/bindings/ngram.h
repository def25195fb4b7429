// What the n-gram bindings share: a trie together with the NumPy arrays that it reads.
#pragma once

#include "bindings/common.h"
#include "ngram/trie.h"

namespace nextword::bindings {

// One dictionary for each order, with the fields of ngram::Level. The model file holds just these.
using LevelArrays = py::typing::List<py::typing::Dict<py::str, py::object>>;

class OwnedTrie : public ngram::Trie {
 public:
  OwnedTrie(LevelArrays arrays, int threads);

  const LevelArrays& arrays() const { return arrays_; }

  // Tells the states of one trie from those of another, even one that had the same address.
  Index serial() const { return serial_; }

 private:
  LevelArrays arrays_;
  Index serial_;
};

// They lack the bases that a level with 2^32 children needs.
LevelArrays to_arrays(ngram::Tables tables);

std::unique_ptr<OwnedTrie> to_trie(ngram::Tables tables, int threads);

}  // namespace nextword::bindings
