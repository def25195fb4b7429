// Finding a word's senses by clustering its contexts (Huang et al. 2012).
#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/progress.h"
#include "kernels/matrix.h"
#include "text/word_id.h"

namespace nextword::vectors {

struct SenseSettings {
  Index senses;
  Index window;
  std::uint64_t seed;
  int threads;
};

struct Senses {
  Buffer<float> centres;        // words x senses x dim, at unit length; zero for an unused sense
  Buffer<std::int32_t> labels;  // for each token, word * senses + its sense; -1 if it is no word
};

// An occurrence's context is the sum of the rows of `table` for the ids within `window` of it on
// its line. `words` gives each id's number among the `count` words to split, or -1. Each word's
// contexts are clustered by spherical k-means, and the result does not depend on the threads.
Senses find_senses(std::span<const WordId> ids, kernels::Input<float> table,
                   std::span<const WordId> words, Index count, const SenseSettings& settings,
                   Progress& progress);

}  // namespace nextword::vectors
