// Elementary functions on one vector, mostly Eigen's. Going a vector at a time, ends included,
// makes an element's result the same wherever it stands in an array.
#pragma once

#include <array>
#include <limits>
#include <numbers>

#include "kernels/lanes.h"
// After lanes.h, which includes the intrinsics.
#include <Eigen/Core>

namespace nextword::kernels {

template <typename V, typename Function>
[[gnu::flatten]] inline V with_eigen(V x, const Function& function) {
  using T = std::remove_cvref_t<decltype(x[0])>;
  Eigen::Array<T, kLanes<T>, 1> lanes;
  store(lanes.data(), x);
  lanes = function(lanes);
  return load(lanes.data());
}

// Where one instruction looks up a small table, exp rounds its exponent to fractions.
template <typename T>
inline constexpr int kExpSteps = simd::kBytes == 64   ? 16
                                 : simd::kBytes == 32 ? kLanes<T>
                                                      : 1;

// 2^(i / kExpSteps), for the i in the lowest bits of `steps`.
template <typename V>
inline V root_of_two([[maybe_unused]] V steps) {
  using T = std::remove_cvref_t<decltype(steps[0])>;
  alignas(64) static constexpr auto kRoots = [] {
    std::array<T, kExpSteps<T>> roots{};
    long double power = 1;
    for (int i = 0; i < 16; ++i, power *= 1.044273782427413840321966L) {  // 2^(1/16)
      if (i * kExpSteps<T> % 16 == 0) roots[i * kExpSteps<T> / 16] = T(power);
    }
    return roots;
  }();
#if defined(__AVX512F__)
  const auto i = std::bit_cast<__m512i>(steps);
  if constexpr (sizeof(T) == 4) {
    return _mm512_permutexvar_ps(i, load(&kRoots[0]));
  } else {
    return _mm512_permutex2var_pd(load(&kRoots[0]), i, load(&kRoots[8]));
  }
#elif defined(__AVX2__)
  auto i = std::bit_cast<__m256i>(steps);
  if constexpr (sizeof(T) == 8) i = _mm256_shuffle_epi32(i + i, 0xA0) | 1LL << 32;  // both halves
  return std::bit_cast<V>(_mm256_permutevar8x32_ps(std::bit_cast<__m256>(load(&kRoots[0])), i));
#else
  return broadcast(kRoots[0]);
#endif
}

// e^x = 2^n e^r, where r = x - n log 2 is small enough for a short Taylor series. It is within
// two ulps, and takes fewer instructions than Eigen's. Subnormal results are lost, and without
// AVX-512 it overflows up to half a step of n early.
template <typename V>
inline V exp(V x) {
  using T = std::remove_cvref_t<decltype(x[0])>;
  using Limits = std::numeric_limits<T>;
  constexpr int kSteps = kExpSteps<T>, kBias = Limits::max_exponent - 1;
  constexpr int kDegree = sizeof(T) == 4 ? (kSteps == 16  ? 3
                                            : kSteps == 8 ? 4
                                                          : 7)
                                         : (kSteps == 16  ? 7
                                            : kSteps == 4 ? 9
                                                          : 13);
  constexpr auto kSeries = [] {
    std::array<T, kDegree + 1> terms{};
    double factorial = 1;
    for (int i = 0; i <= kDegree; factorial *= ++i) terms[i] = T(1 / factorial);
    return terms;
  }();
  // The first part of log 2 is so short that it adds no rounding error to r.
  constexpr T kLog2High = 0.693145751953125, kLog2Low = 1.42860682030941723212e-6;
  // Added to n, this leaves a count of steps in the lowest bits, with the exponent's bias.
  constexpr T kRounder = 1.5 / Limits::epsilon() / kSteps + kBias;
  // At these ends the exponent's field is that of zero and of infinity. NaN stays NaN.
  constexpr T kLow = simd::kBytes == 64 ? -2 * kBias : -kBias, kHigh = kBias + 1.01;
  x = maximum(broadcast(kLow * std::numbers::ln2_v<T>),
              minimum(broadcast(kHigh * std::numbers::ln2_v<T>), x));
  const V steps = x * std::numbers::log2e_v<T> + kRounder, n = steps - kRounder;
  const V r = x - n * kLog2High - n * kLog2Low;
  V series = broadcast(kSeries[kDegree]);
#pragma GCC unroll 16
  for (int i = kDegree - 1; i >= 0; --i) series = series * r + kSeries[i];
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 4) {
    return _mm512_scalef_ps(series * root_of_two(steps), n);
  } else {
    return _mm512_scalef_pd(series * root_of_two(steps), n);
  }
#else
  using Bits = Vector<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
  const Bits exponent = std::bit_cast<Bits>(steps) / kSteps << (Limits::digits - 1);
  return series * (root_of_two(steps) * std::bit_cast<V>(exponent));
#endif
}

template <typename V>
inline V log(V x) {
  return with_eigen(x, [](const auto& lanes) { return lanes.log(); });
}

// log(1 + x) for x in [0, 1], as 2 atanh(s) with s = x / (2 + x), whose series then is short.
template <typename V>
inline V log1p_below_one(V x) {
  using T = std::remove_cvref_t<decltype(x[0])>;
  const V s = x / (2 + x), square = s * s;
  V series{};
#pragma GCC unroll 16
  for (int power = sizeof(T) == 4 ? 13 : 31; power > 0; power -= 2) {
    series = series * square + T(2) / T(power);
  }
  return series * s;
}

template <typename V>
inline V sqrt(V x) {
  return with_eigen(x, [](const auto& lanes) { return lanes.sqrt(); });
}

template <typename V>
inline V tanh(V x) {
  return with_eigen(x, [](const auto& lanes) { return lanes.tanh(); });
}

template <typename V>
inline V sigmoid(V x) {
  return 1 / (1 + exp(-x));
}

}  // namespace nextword::kernels
