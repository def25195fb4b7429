#pragma once

#include <span>

#include "ngram/level.h"

namespace nextword::ngram {

// For each node, and for the end, the number of kept nodes before it: its new place.
Buffer<Node> new_places(std::span<const bool> keep, int threads);

// The n-grams that are marked in `keep`, with no value changed. The prefix and the
// suffix of each kept n-gram must be kept, and the kept words must be those with the lowest ids.
Tables kept_ngrams(std::span<const Level> levels, std::span<const Buffer<bool>> keep, int threads);

}  // namespace nextword::ngram
