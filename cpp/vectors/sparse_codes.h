// Non-negative sparse coding.
#pragma once

#include "base/progress.h"
#include "kernels/matrix.h"

namespace nextword::vectors {

// Moves each row a of `codes` towards the a >= 0 with the least
//   |x - a D|^2 / 2 + penalty * sum(a) + ridge * |a|^2 / 2,
// where x is that row of `targets` and D is `atoms`. It makes at most `sweeps` passes of coordinate
// descent. All rows are contiguous.
void improve_codes(kernels::Input<float> targets, kernels::Input<float> atoms, float penalty,
                   float ridge, Index sweeps, kernels::Matrix<float> codes, int threads,
                   Progress& progress);

}  // namespace nextword::vectors
