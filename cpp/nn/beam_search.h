// The likeliest outputs of a decoder.
#pragma once

#include <cstdint>
#include <vector>

#include "base/progress.h"
#include "nn/decoder.h"
#include "nn/ops.h"

namespace nextword::nn {

// A batch of sources: what `attention` takes, and the decoder's first states, batch x units.
struct Sources {
  Tensor memory;
  Ids lengths;
  Tensor hidden, cells;
  Ids limits;  // the most words in each output
};

// Each step keeps the `beam` likeliest extensions, less one for every hypothesis that has ended, so
// a beam of 1 is greedy. The best of those that ended has the highest log p /
// length^length_penalty, in which </s> counts. Returns its words for each source, and counts
// sources in `progress`.
std::vector<std::vector<std::int32_t>> beam_search(const Decoder& decoder, const Sources& sources,
                                                   Index beam, float length_penalty,
                                                   Progress& progress);

}  // namespace nextword::nn
