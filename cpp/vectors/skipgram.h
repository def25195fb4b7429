#pragma once

#include <vector>

#include "base/progress.h"
#include "base/random.h"
#include "vectors/alias_table.h"
#include "vectors/hot_rows.h"
#include "vectors/settings.h"
#include "vectors/subsampler.h"

namespace nextword::vectors {

// What one thread trains with.
struct alignas(kCacheLine) Worker {
  HotRows inputs, outputs;
  Passage passage = {};
  std::vector<float*> input_rows = {};  // for each place in the passage
};

struct Loss {
  double sum = 0;
  Index pairs = 0;  // of a word and a neighbour
};

// Skip-gram with negative sampling (Mikolov et al. 2013, equation 4) on the worker's passage.
// The input vectors of a word's neighbours learn to tell that word's output vector from those of
// `negative` noise words, which the neighbours share.
Loss train_skipgram(Worker& worker, const Settings& settings, const AliasTable& noise, float rate,
                    Random random, Progress& progress);

}  // namespace nextword::vectors
