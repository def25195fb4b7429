#pragma once

#include "ngram/table.h"

namespace nextword::ngram {

// Replaces probabilities, or back-off weights, by their natural logarithms.
Buffer<float> logarithms(Buffer<float> probabilities, int threads);
Buffer<Context> logarithms(Buffer<Context> contexts, int threads);

}  // namespace nextword::ngram
