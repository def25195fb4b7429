#pragma once

#include <cstdint>

#include "base/index.h"

namespace nextword::vectors {

// As nextword.Word2Vec describes them.
struct Settings {
  bool cbow;
  bool hierarchical;
  bool subwords;
  Index dim;
  Index window;
  Index negative;
  double negative_exponent;
  double sample;
  double learning_rate;
  Index epochs;
  bool deterministic;
  std::uint64_t seed;
  int threads;
};

}  // namespace nextword::vectors
