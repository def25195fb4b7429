#pragma once

#include <vector>

#include "text/word_id.h"
#include "vectors/matrix.h"

namespace nextword::vectors {

// One worker's view of a shared matrix whose rows are in order of frequency.
//
// Workers update rows without locks (Hogwild), which is fast only while they seldom write the
// same cache line. So each has its own copy of the first rows, and merges a copy with the shared
// row whenever it has taken part in `merge_after` scores.
class HotRows {
 public:
  HotRows(Matrix& shared, Index count, Index merge_after);

  // The row to read and write, for about this many scores. The address never changes.
  float* use(WordId row, Index scores) {
    const bool hot = row < count_;
    Index& left = scores_left_[std::min<Index>(row, count_)];
    left -= scores & -Index{hot};
    if (left < 0) [[unlikely]] {
      left = merge_after_;
      schedule_merge(row);
    }
    return address(row);
  }

  void prefetch(WordId row) const { prefetch_row(address(row)); }

  // Merges the copies that are still ahead of the shared rows.
  void flush();

 private:
  float* address(WordId row) const { return first_row_[row < count_] + row * stride_; }

  void prefetch_row(const float* row) const {
    for (Index d = 0; d < stride_; d += Matrix::kLine) __builtin_prefetch(row + d, 1);
  }

  void schedule_merge(WordId row);
  void merge(WordId row);

  Index count_, stride_, merge_after_;
  Matrix copies_;
  Matrix origins_;       // each copy as its last merge left it
  float* first_row_[2];  // shared and copied: indexed, since a branch could not be predicted
  std::vector<Index> scores_left_;  // one more than the copies, for all the other rows
  WordId scheduled_ = -1;
};

}  // namespace nextword::vectors
