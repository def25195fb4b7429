#pragma once

#include <algorithm>

#include "kernels/matrix.h"
#include "kernels/precision.h"

namespace nextword::kernels {

// c = start + a * b, for float or double. `a` and `b` may have any strides and must not overlap
// `c`. The rows of `start` and `c` are contiguous; `start` may be `c`, a repeated row, or empty
// for zeros.
template <typename T>
void matmul(Input<T> a, Input<T> b, Matrix<T> c, int threads, Input<T> start = {},
            Precision precision = Precision::kFull);

// Multiply-adds that are worth a thread: a few microseconds' work.
inline constexpr Index kProductGrain = 3 << 17;

// A product's multiply-adds. Thin ones wait on memory, so they count as if they were wider.
constexpr Index product_work(Index rows, Index cols, Index depth) {
  return std::max<Index>(rows, 8) * std::max<Index>(cols, 8) * depth;
}

}  // namespace nextword::kernels
