#pragma once

#include <span>
#include <string>

#include "ngram/occurrences.h"
#include "text/vocabulary.h"

namespace nextword::ngram {

// A line for each n-gram: its words, a tab and its count. `ids` holds the n-grams end to end.
std::string count_lines(const text::Vocabulary& vocabulary, std::span<const WordId> ids,
                        std::span<const Count> counts, int threads);

}  // namespace nextword::ngram
