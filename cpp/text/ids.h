// Passes over a text's ids.
#pragma once

#include <span>
#include <vector>

#include "base/store.h"
#include "text/word_id.h"

namespace nextword::text {

// An array as long as a text, which is on disk unless it leaves most of the memory for other work.
template <typename T>
Buffer<T> text_buffer(Index size, const Workspace& workspace) {
  const OnDisk place(size > workspace.memory / 16 / Index{sizeof(T)}, workspace.folder);
  return Buffer<T>(size);
}

// Refuses an id outside [0, vocabulary_size).
void check_ids(std::span<const WordId> ids, Index vocabulary_size);

// Refuses offsets that do not rise from 0 to `size`.
void check_offsets(std::span<const Index> offsets, Index size);

// mapping[id] for each id.
void map_ids(std::span<const WordId> ids, std::span<const WordId> mapping, std::span<WordId> mapped,
             int threads);
Buffer<WordId> map_ids(std::span<const WordId> ids, std::span<const WordId> mapping, int threads);

Buffer<Index> count_ids(std::span<const WordId> ids, Index vocabulary_size);

struct Lines {
  std::vector<WordId> ids;
  std::vector<Index> offsets{0};
};

// close_sentence() for every line that is not blank.
Lines close_sentences(std::span<const WordId> ids, std::span<const Index> offsets);

// The sum of each line's values, in order and in double precision; NaN for a blank line.
Buffer<double> sum_lines(std::span<const float> values, std::span<const Index> offsets,
                         int threads);

}  // namespace nextword::text
