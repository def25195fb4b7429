// An exact search for the words that best answer each of many queries.
#pragma once

#include <span>

#include "base/buffer.h"
#include "base/progress.h"
#include "kernels/matrix.h"
#include "text/word_id.h"

namespace nextword::vectors {

// How a word's cosines with a query's terms make its score (Levy and Goldberg 2014).
enum class Objective {
  kAdd,       // 3CosAdd: their sum, less that for the negative terms
  kMultiply,  // 3CosMul: their product, over that for the negative terms, each moved into [0, 1]
};

struct Candidates {
  kernels::Matrix<const float> vectors;
  std::span<const float> inverse_lengths;
  std::span<const WordId> forms;  // what each word is excluded as; if empty, as its own row
};

struct Queries {
  kernels::Matrix<const float> terms;     // at unit length
  kernels::Matrix<const WordId> members;  // each query's terms, with the positive ones first
  Index positives;
  kernels::Matrix<const WordId> excluded;  // the forms that cannot answer each query
  Objective objective;
};

// For each query, k rows and their scores, best first; of equals, the lower row comes first.
// Where there are too few candidates, the rest have row -1.
struct Answers {
  Buffer<WordId> rows;
  Buffer<float> scores;
};

Answers nearest(const Candidates& candidates, const Queries& queries, Index k, int threads,
                Progress& progress);

}  // namespace nextword::vectors
