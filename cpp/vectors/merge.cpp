#include "vectors/merge.h"

#include <algorithm>

#include "base/simd.h"

namespace nextword::vectors {

void merge_rows(const float* origin, const float* ours, const float* theirs, float* merged,
                Index stride) {
  using Floats = simd::Vector<float>;
  constexpr int kLanes = simd::kLanes<float>;
  constexpr float kSmallChange = 0.1f;  // a squared length
  const auto change = [&](const float* row, Index d) {
    return simd::load(row + d) - simd::load(origin + d);
  };

  Floats overlaps{}, squares{};
  for (Index d = 0; d < stride; d += kLanes) {
    overlaps += change(ours, d) * change(theirs, d);
    squares += change(theirs, d) * change(theirs, d);
  }
  float overlap = 0, square = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    overlap += overlaps[lane];
    square += squares[lane];
  }
  const float repeated = std::clamp(overlap / (square + kSmallChange), 0.0f, 1.0f);

  for (Index d = 0; d < stride; d += kLanes) {
    simd::store(merged + d, simd::load(ours + d) + (1 - repeated) * change(theirs, d));
  }
}

}  // namespace nextword::vectors
