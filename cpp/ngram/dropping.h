#pragma once

#include <span>

#include "ngram/table.h"

namespace nextword::ngram {

// Removes the n-grams that are not marked in `keep`, and changes no value. The prefix and the
// suffix of each kept n-gram must be kept, and the kept words must be those with the lowest ids.
void drop_ngrams(Tables& tables, std::span<const Buffer<bool>> keep, int threads);

}  // namespace nextword::ngram
