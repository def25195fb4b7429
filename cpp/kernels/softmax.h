// Softmax and cross-entropy along the rows of a matrix. Rows are contiguous, and a result may
// take its argument's place.
#pragma once

#include <cstdint>
#include <span>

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

}  // namespace nextword::kernels
