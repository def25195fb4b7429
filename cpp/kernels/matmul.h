#pragma once

#include "kernels/matrix.h"

namespace nextword::kernels {

// c = start + a * b, for float or double. `a` and `b` may have any strides and must not overlap
// `c`. The rows of `start` and `c` are contiguous; `start` may be `c`, a repeated row, or empty
// for zeros.
template <typename T>
void matmul(Input<T> a, Input<T> b, Matrix<T> c, int threads, Input<T> start = {});

// Multiply-adds that are worth a thread: a few microseconds' work.
inline constexpr Index kProductGrain = 1 << 19;

}  // namespace nextword::kernels
