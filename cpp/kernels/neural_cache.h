// The neural cache (Grave, Joulin and Usunier 2017).
#pragma once

#include <cstdint>
#include <span>

#include "kernels/matrix.h"

namespace nextword::kernels {

// `vectors` and `words` have an entry for each position. For the last earliest.size() positions t,
//
//   probabilities[t] = the sum of softmax_i(sharpness * vectors[t] . vectors[i]) where
//                      words[i] == words[t], over earliest[t] <= i < t,
//
// or NaN if there is no such i. `earliest` never falls.
void cache_probabilities(Matrix<const float> vectors, std::span<const std::int32_t> words,
                         std::span<const Index> earliest, float sharpness, float* probabilities,
                         int threads);

}  // namespace nextword::kernels
