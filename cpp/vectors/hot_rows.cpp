#include "vectors/hot_rows.h"

#include <algorithm>

#include "base/simd.h"

namespace nextword::vectors {

HotRows::HotRows(Matrix& shared, Index count, Index merge_after)
    : count_(count),
      stride_(shared.stride()),
      merge_after_(merge_after),
      copies_(count, shared.dim()),
      origins_(count, shared.dim()),
      first_row_{shared[0], copies_[0]},
      scores_left_(count + 1, merge_after) {
  std::copy_n(shared[0], count * stride_, copies_[0]);
  std::copy_n(copies_[0], count * stride_, origins_[0]);
}

// The shared row is in another core's cache, so it is fetched now and merged next time.
void HotRows::schedule_merge(WordId row) {
  if (scheduled_ >= 0) merge(scheduled_);
  scheduled_ = row;
  prefetch_row(first_row_[0] + row * stride_);
  prefetch_row(origins_[row]);
}

void HotRows::flush() {
  for (WordId row = 0; row < count_; ++row) merge(row);
}

// Workers that start from the same row all correct the same error, so the sum of their changes
// overshoots, the more so the more workers there are. The part of our change that the others
// have made meanwhile is therefore left out.
void HotRows::merge(WordId row) {
  using Floats = simd::Vector<float>;
  constexpr int kLanes = simd::kLanes<float>;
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
  const float repeated = std::clamp(overlap / (square + 1e-30f), 0.0f, 1.0f);

  for (Index d = 0; d < stride_; d += kLanes) {
    const Floats theirs = simd::load(shared + d) - simd::load(origin + d);
    const Floats merged = simd::load(copy + d) + (1 - repeated) * theirs;
    for (float* target : {shared, copy, origin}) simd::store(target + d, merged);
  }
}

}  // namespace nextword::vectors
