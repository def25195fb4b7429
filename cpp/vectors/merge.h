#pragma once

#include "base/index.h"

namespace nextword::vectors {

// Joins two versions of a row that were trained apart from one origin. `merged` may be any of them.
//
// Workers that start from the same row all correct the same error, so the sum of their changes
// overshoots, the more so the more workers there are. The part of our change that the others
// have made meanwhile is therefore left out, unless theirs is too small to do harm.
void merge_rows(const float* origin, const float* ours, const float* theirs, float* merged,
                Index stride);

}  // namespace nextword::vectors
