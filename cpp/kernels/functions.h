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

// AVX-512 looks up a table of sixteen in one instruction, so there n is rounded to sixteenths.
inline constexpr int kExpSteps = simd::kBytes == 64 ? 16 : 1;

// x * 2^n, for n in steps of 1 / kExpSteps. The lowest bits of `rounded` count those steps.
template <typename V>
inline V scale_by_power_of_two(V x, V n, [[maybe_unused]] V rounded) {
  using T = std::remove_cvref_t<decltype(x[0])>;
#if defined(__AVX512F__)
  alignas(64) static constexpr auto kRoots = [] {
    std::array<T, kExpSteps> roots{};
    long double power = 1;
    for (T& root : roots) root = T(power), power *= 1.044273782427413840321966L;  // 2^(1/16)
    return roots;
  }();
  const auto steps = std::bit_cast<__m512i>(rounded);
  if constexpr (sizeof(T) == 4) {
    return _mm512_scalef_ps(x * _mm512_permutexvar_ps(steps, load(&kRoots[0])), n);
  } else {
    return _mm512_scalef_pd(x * _mm512_permutex2var_pd(load(&kRoots[0]), steps, load(&kRoots[8])),
                            n);
  }
#else
  using Limits = std::numeric_limits<T>;
  using Bits = Vector<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> >;
  // Two factors, since 2^n alone may be out of range. This sum ends in their biased exponents' sum.
  constexpr T kBiases = 1 / Limits::epsilon() + 2 * (Limits::max_exponent - 1);
  const Bits both = std::bit_cast<Bits>(n + kBiases), half = both >> 1;
  return x * std::bit_cast<V>(half << (Limits::digits - 1)) *
         std::bit_cast<V>((both - half) << (Limits::digits - 1));
#endif
}

// e^x = 2^n e^r, where r = x - n log 2 is small enough for a short Taylor series. It is within
// two ulps, and takes fewer instructions than Eigen's.
template <typename V>
inline V exp(V x) {
  using T = std::remove_cvref_t<decltype(x[0])>;
  constexpr bool kSingle = sizeof(T) == 4;
  constexpr int kDegree = kExpSteps > 1 ? (kSingle ? 3 : 7) : (kSingle ? 7 : 13);
  constexpr auto kSeries = [] {
    std::array<T, kDegree + 1> terms{};
    double factorial = 1;
    for (int i = 0; i <= kDegree; factorial *= ++i) terms[i] = T(1 / factorial);
    return terms;
  }();
  // The first part of log 2 is so short that it adds no rounding error to r.
  constexpr T kLog2High = 0.693145751953125, kLog2Low = 1.42860682030941723212e-6;
  constexpr T kRounder = 1.5 / std::numeric_limits<T>::epsilon() / kExpSteps;
  const V limit = broadcast<T>(kSingle ? 110 : 760);  // the result is 0 or infinite by here
  x = maximum(-limit, minimum(limit, x));             // NaN stays NaN
  const V rounded = x * std::numbers::log2e_v<T> + kRounder, n = rounded - kRounder;
  const V r = x - n * kLog2High - n * kLog2Low;
  V series = broadcast(kSeries[kDegree]);
#pragma GCC unroll 16
  for (int i = kDegree - 1; i >= 0; --i) series = series * r + kSeries[i];
  return scale_by_power_of_two(series, n, rounded);
}

template <typename V>
inline V log(V x) {
  return with_eigen(x, [](const auto& lanes) { return lanes.log(); });
}

template <typename V>
inline V log1p(V x) {
  return with_eigen(x, [](const auto& lanes) { return lanes.log1p(); });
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
