#include "vectors/mean.h"

#include "base/simd.h"

namespace nextword::vectors {
namespace {

using Floats = simd::Vector<float>;
constexpr int kLanes = simd::kLanes<float>;

// Calls body<columns>(d) on strips of as many vectors as fit in registers, so that a loop over
// the terms, whose length cannot be predicted, runs as seldom as possible.
template <int kColumns = 8, typename Body>
[[gnu::always_inline]] inline void by_strips(Index d, Index stride, const Body& body) {
  for (; d + kColumns * kLanes <= stride; d += kColumns * kLanes) {
    body.template operator()<kColumns>(d);
  }
  if constexpr (kColumns > 1) by_strips<kColumns - 1>(d, stride, body);
}

}  // namespace

void take_mean(std::span<float* const> terms, float* mean, Index stride) {
  const float share = 1.0f / terms.size();
  by_strips(0, stride, [=]<int kColumns>(Index d) __attribute__((always_inline)) {
    Floats sums[kColumns] = {};
    for (const float* term : terms) {
#pragma GCC unroll 8
      for (int c = 0; c < kColumns; ++c) sums[c] += simd::load(term + d + c * kLanes);
    }
#pragma GCC unroll 8
    for (int c = 0; c < kColumns; ++c) {
      simd::store(mean + d + c * kLanes, share * sums[c]);
      simd::store(mean + stride + d + c * kLanes, share * sums[c]);
    }
  });
}

void spread_change(const float* mean, std::span<float* const> terms, Index stride) {
  by_strips(0, stride, [=]<int kColumns>(Index d) __attribute__((always_inline)) {
    Floats change[kColumns];
#pragma GCC unroll 8
    for (int c = 0; c < kColumns; ++c) {
      change[c] = simd::load(mean + d + c * kLanes) - simd::load(mean + stride + d + c * kLanes);
    }
    for (float* term : terms) {
#pragma GCC unroll 8
      for (int c = 0; c < kColumns; ++c) {
        simd::store(term + d + c * kLanes, simd::load(term + d + c * kLanes) + change[c]);
      }
    }
  });
}

}  // namespace nextword::vectors
