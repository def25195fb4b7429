#pragma once

#include <cstdint>

#include "kernels/matrix.h"

namespace nextword::kernels {

// The k = values.cols largest of each row, in falling order, and their columns. Of equals, the
// lower column comes first; NaN counts as the largest. The rows of `x` are contiguous.
template <typename T>
void top_k(Input<T> x, Matrix<T> values, Matrix<std::int64_t> columns, int threads);

// Rows that are worth a thread.
constexpr Index top_k_grain(Index cols, Index k) { return ceil_div(1 << 15, cols + 64 * (k + 4)); }

}  // namespace nextword::kernels
