// An input that is the mean of several rows: a context in CBOW, or a word made of its subwords.
//
// The inner loop trains it like any row, and its change is then added to each of its terms. It
// takes two rows of a Matrix, of which the second remembers where the first started.
#pragma once

#include <span>

#include "base/index.h"

namespace nextword::vectors {

void take_mean(std::span<float* const> terms, float* mean, Index stride);

// As in word2vec and fastText, each term gets the whole change, and not its share of it.
void spread_change(const float* mean, std::span<float* const> terms, Index stride);

}  // namespace nextword::vectors
