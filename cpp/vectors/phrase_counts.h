// Counting the candidates for phrases: two words of a line, with only connectors between them.
#pragma once

#include <span>
#include <vector>

#include "base/progress.h"
#include "text/word_id.h"

namespace nextword::vectors {

// Candidate i is ids[offsets[i]:offsets[i + 1]]. Their order does not depend on the threads.
struct PhraseCounts {
  std::vector<WordId> ids;
  std::vector<Index> offsets{0};
  std::vector<Index> counts;
  Index distinct = 0;  // includes those that were too rare to list
};

// `is_connector` has a flag for each word of the vocabulary. Progress is counted in tokens.
PhraseCounts count_phrases(std::span<const WordId> ids, std::span<const bool> is_connector,
                           Index min_count, int threads, Progress& progress);

}  // namespace nextword::vectors
