#include "vectors/hot_rows.h"

#include <algorithm>

#include "base/simd.h"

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
    __builtin_prefetch(first_row_[0] + row * stride_ + d, 1);
    __builtin_prefetch(origins_[row] + d, 1);
  }
}

void HotRows::flush() {
  for (WordId row = 0; row < count_; ++row) merge(row);
}

// Workers that start from the same row all correct the same error, so the sum of their changes
// overshoots, the more so the more workers there are. The part of our change that the others
// have made meanwhile is therefore left out, unless theirs is too small to do harm.
void HotRows::merge(WordId row) {
  using Floats = simd::Vector<float>;
  constexpr int kLanes = simd::kLanes<float>;
  constexpr float kSmallChange = 0.1f;  // a squared length
  float* const shared = first_row_[0] + row * stride_;
  float* const copy = copies_[row];
  float* const origin = origins_[row];

  Floats overlaps{}, squares{};
  for (Index d = 0; d < stride_; d += kLanes) {
    const Floats ours = simd::load(copy + d) - simd::load(origin + d);
    const Floats theirs = simd::load(shared + d) - simd::load(origin + d);
    overlaps += ours * theirs;
    squares += theirs * theirs;
  }
  float overlap = 0, square = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    overlap += overlaps[lane];
    square += squares[lane];
  }
  const float repeated = std::clamp(overlap / (square + kSmallChange), 0.0f, 1.0f);

  for (Index d = 0; d < stride_; d += kLanes) {
    const Floats theirs = simd::load(shared + d) - simd::load(origin + d);
    const Floats merged = simd::load(copy + d) + (1 - repeated) * theirs;
    for (float* target : {shared, copy, origin}) simd::store(target + d, merged);
  }
}

}  // namespace nextword::vectors
