#pragma once

#include <cstdint>
#include <span>

#include "text/word_id.h"
#include "vectors/matrix.h"

namespace nextword::vectors {

// One rank's copy of a matrix that several ranks train, and the rows as they last agreed on them.
//
// The ranks add up their changes to a row. While a row is little used, that sum is what one process
// would have done. With more use, each rank corrects the same error in full, and their mean is
// right. That comes far sooner along one `stiff` direction, the mean of the rows that this matrix's
// are scored against, so a change is damped along it and across it apart.
class Replica {
 public:
  // The ranks must agree on the matrix as it is now.
  Replica(Matrix& matrix, int ranks, int threads);

  const Matrix& agreed() const { return agreed_; }

  // A change is a row's stride of numbers, and then its squared length across the stiff direction.
  Index change_size() const { return matrix_.stride() + 1; }

  // Sets a flag for each of the first rows: whether it has changed.
  void find_changed(std::span<std::int32_t> flags) const;

  // `stiff` has a whole stride, and a length of 1 or 0.
  void take_changes(std::span<const WordId> rows, std::span<const float> stiff,
                    std::span<float> changes) const;

  // Agrees on new rows from the sums of the ranks' changes. `scores` has, for every row in
  // use, how many it takes part in on all the ranks between two agreements.
  void agree(std::span<const WordId> rows, std::span<const float> stiff,
             std::span<const float> sums, std::span<const float> scores, float rate);

 private:
  void check(std::span<const WordId> rows, std::span<const float> stiff, Index numbers) const;

  Matrix& matrix_;
  Matrix agreed_;
  int ranks_, threads_;
};

}  // namespace nextword::vectors
