// Moving and adding matrices.
#pragma once

#include "kernels/matrix.h"

namespace nextword::kernels {

// Elements that are worth a thread, in a loop that does little more than read and write them.
inline constexpr Index kStreamGrain = 1 << 15;

// A stride for rows of `cols` elements that is odd in cache lines, so that they use all cache sets.
template <typename T>
constexpr Index odd_pitch(Index cols) {
  constexpr Index kLine = 64 / sizeof(T);
  return round_up(cols, kLine) | kLine;
}

// target = source, on this thread, for any strides. A source with no data gives zeros.
template <typename T>
void copy(Input<T> source, Matrix<T> target);

// target += source
template <typename T>
void add(const T* source, T* target, Index size, int threads);

// sums[j] = the sum of column j. The rows must be contiguous.
template <typename T>
void sum_columns(Input<T> matrix, T* sums, int threads);

}  // namespace nextword::kernels
