// Softmax and cross-entropy along the rows of a matrix. Rows are contiguous, and a result may
// take its argument's place.
#pragma once

#include <cstdint>
#include <span>

#include "base/errors.h"
#include "kernels/matrix.h"

namespace nextword::kernels {

// y = exp(x) / sum(exp(x))
template <typename T>
void softmax(Input<T> x, Matrix<T> y, int threads);

// y = x - log(sum(exp(x)))
template <typename T>
void log_softmax(Input<T> x, Matrix<T> y, int threads);

// losses[i] = -log_softmax(logits)[i, targets[i]]. If `gradient` has data, its row i becomes
// scale * (softmax(logits)[i] - one_hot(targets[i])).
template <typename T>
void cross_entropy(Input<T> logits, std::span<const std::int32_t> targets, T* losses,
                   Matrix<T> gradient, T scale, int threads);

// The same on columns of any stride, with a scale for each row, and targets that the caller has
// checked. `losses` too may have no data.
template <typename T, typename Id>
void cross_entropy_rows(Input<T> logits, Matrix<const Id> targets, Matrix<T> losses,
                        Input<T> scales, Matrix<T> gradient, int threads);

inline void check_target(Index target, Index classes) {
  require(target >= 0 && target < classes, "target ", target, " is outside ", classes, " classes");
}

// Rows that are worth a thread.
constexpr Index softmax_grain(Index cols) { return ceil_div(1 << 14, cols + 32); }

}  // namespace nextword::kernels
