// Counting which words occur together.
#pragma once

#include "text/word_id.h"
#include "vectors/sparse_rows.h"
#include "vectors/subsampler.h"

namespace nextword::vectors {

// Entry (w, c) adds weights[d - 1] for each time that c stands d words from w, on either side,
// among the words that `subsampler` keeps of a line. The weights are positive.
SparseRows count_neighbours(std::span<const WordId> ids, const Subsampler& subsampler, Index words,
                            std::span<const double> weights, std::uint64_t seed, int threads,
                            Progress& progress);

// The positive entries, added up so that each place has one, in order of column.
SparseRows merge_entries(const SparseView& matrix, int threads, Progress& progress);

// log(matrix[i, j] * row_scales[i] * column_scales[j]), where that is positive.
SparseRows positive_logs(const SparseView& matrix, std::span<const float> row_scales,
                         std::span<const float> column_scales, int threads, Progress& progress);

}  // namespace nextword::vectors
