#pragma once

#include "text/word_id.h"
#include "vectors/matrix.h"

namespace nextword::vectors {

// One worker's view of a shared matrix whose rows are in order of frequency.
//
// Workers update rows without locks (Hogwild), which is fast only while they seldom write the
// same cache line. So each has its own copy of the first rows. After every `merge_after` scores
// it merges the copy that is then in use with the shared row; on average, that merges each copy,
// however frequent, once in `merge_after` of its own scores.
class HotRows {
 public:
  HotRows(Matrix& shared, Index count, Index merge_after);

  // The row to read and write. Its address never changes.
  float* operator[](WordId row) const { return first_row_[row < count_] + row * stride_; }

  // The same, for a row that is about to take part in this many scores.
  float* use(WordId row, Index scores) {
    if ((scores_left_ -= scores) < 0) [[unlikely]] {
      scores_left_ = merge_after_;
      if (row < count_) schedule_merge(row);
    }
    return (*this)[row];
  }

  // Merges every copy.
  void flush();

 private:
  void schedule_merge(WordId row);
  void merge(WordId row);

  Index count_, stride_, merge_after_, scores_left_;
  Matrix copies_;
  Matrix origins_;       // each copy as its last merge left it
  float* first_row_[2];  // shared and copied: indexed, since a branch could not be predicted
  WordId scheduled_ = -1;
};

}  // namespace nextword::vectors
