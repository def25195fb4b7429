#pragma once

#include "kernels/matrix.h"

namespace nextword::kernels {

// c = start + a * b on this thread, for an `a` that may be mostly zeros, as images and binary
// samples are. Where it is not, this is matmul. The rows of all four are contiguous; `start` may be
// `c` or a repeated row.
void sparse_matmul(Input<float> a, Input<float> b, Matrix<float> c, Input<float> start);

}  // namespace nextword::kernels
