#include "vectors/hot_rows.h"

#include <algorithm>

#include "vectors/merge.h"

namespace nextword::vectors {

HotRows::HotRows(Matrix& shared, Index count, Index merge_after)
    : count_(count),
      stride_(shared.stride()),
      merge_after_(merge_after),
      scores_left_(merge_after),
      copies_(count, shared.dim()),
      origins_(count, shared.dim()),
      first_row_{shared[0], copies_[0]} {
  std::copy_n(shared[0], count * stride_, copies_[0]);
  std::copy_n(copies_[0], count * stride_, origins_[0]);
}

// The shared row is in another core's cache, so it is fetched now and merged next time.
void HotRows::schedule_merge(WordId row) {
  if (scheduled_ >= 0) merge(scheduled_);
  scheduled_ = row;
  for (Index d = 0; d < stride_; d += Matrix::kLine) {
    prefetch_to_write(first_row_[0] + row * stride_ + d);
    prefetch_to_write(origins_[row] + d);
  }
}

void HotRows::flush() {
  for (WordId row = 0; row < count_; ++row) merge(row);
}

void HotRows::merge(WordId row) {
  float* const shared = first_row_[0] + row * stride_;
  merge_rows(origins_[row], copies_[row], shared, shared, stride_);
  std::copy_n(shared, stride_, copies_[row]);
  std::copy_n(copies_[row], stride_, origins_[row]);
}

}  // namespace nextword::vectors
