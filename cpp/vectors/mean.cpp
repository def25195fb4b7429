#include "vectors/mean.h"

#include <type_traits>

#include "base/simd.h"

namespace nextword::vectors {
namespace {

using Floats = simd::Vector<float>;
constexpr int kLanes = simd::kLanes<float>;

// Calls body(columns, d) on strips of as many vectors as fit in registers, so that a loop over
// the terms, whose length cannot be predicted, runs as seldom as possible.
template <int kColumns = 8, typename Body>
[[gnu::always_inline]] inline void by_strips(Index d, Index stride, const Body& body) {
  for (; d + kColumns * kLanes <= stride; d += kColumns * kLanes) {
    body(std::integral_constant<int, kColumns>(), d);
  }
  if constexpr (kColumns > 1) by_strips<kColumns - 1>(d, stride, body);
}

}  // namespace

void take_mean(std::span<float* const> terms, float* mean, Index stride) {
  const float share = 1.0f / terms.size();
  by_strips(0, stride, [=](auto columns, Index d) {
    Floats sums[columns] = {};
    for (const float* term : terms) {
      for (int c = 0; c < columns; ++c) sums[c] += simd::load(term + d + c * kLanes);
    }
    for (int c = 0; c < columns; ++c) {
      simd::store(mean + d + c * kLanes, share * sums[c]);
      simd::store(mean + stride + d + c * kLanes, share * sums[c]);
    }
  });
}

void spread_change(const float* mean, std::span<float* const> terms, Index stride) {
  by_strips(0, stride, [=](auto columns, Index d) {
    Floats change[columns];
    for (int c = 0; c < columns; ++c) {
      change[c] = simd::load(mean + d + c * kLanes) - simd::load(mean + stride + d + c * kLanes);
    }
    for (float* term : terms) {
      for (int c = 0; c < columns; ++c) {
        simd::store(term + d + c * kLanes, simd::load(term + d + c * kLanes) + change[c]);
      }
    }
  });
}

}  // namespace nextword::vectors
