// What kernels do with a vector beyond arithmetic: partial loads, sums and transposes.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "base/index.h"
#include "base/simd.h"

#if defined(__AVX2__)
// GCC 12 warns of the vectors that its own intrinsics leave undefined on purpose.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

namespace nextword::kernels {

using simd::broadcast;
using simd::kLanes;
using simd::load;
using simd::store;
using simd::Vector;

// 0, 1, 2 ... in integers as wide as T.
template <typename T>
inline auto lane_numbers() {
  decltype(Vector<T>{} < Vector<T>{}) numbers{};
  for (int i = 0; i < kLanes<T>; ++i) numbers[i] = i;
  return numbers;
}

// The first `count` lanes of `vector`, and `rest` in the others.
template <typename T>
inline Vector<T> keep_first(Vector<T> vector, int count, T rest) {
  return lane_numbers<T>() < count ? vector : broadcast(rest);
}

// The first `count` elements and then zeros, touching no memory beyond them.
template <typename T>
inline Vector<T> load(const T* source, int count) {
  if (count == kLanes<T>) return load(source);
#if defined(__AVX512F__)
  const auto mask = static_cast<__mmask16>((1u << (count * sizeof(T) / 4)) - 1);
  return std::bit_cast<Vector<T>>(_mm512_maskz_loadu_ps(mask, source));
#elif defined(__AVX2__)
  const auto mask = std::bit_cast<__m256i>(lane_numbers<T>() < count);
  return std::bit_cast<Vector<T>>(_mm256_maskload_ps(reinterpret_cast<const float*>(source), mask));
#else
  Vector<T> vector{};
  for (int i = 0; i < kLanes<T>; ++i) vector[i] = i < count ? source[i] : T{0};
  return vector;
#endif
}

template <typename T>
inline void store(T* target, Vector<T> vector, int count) {
  if (count == kLanes<T>) return store(target, vector);
#if defined(__AVX512F__)
  const auto mask = static_cast<__mmask16>((1u << (count * sizeof(T) / 4)) - 1);
  _mm512_mask_storeu_ps(target, mask, std::bit_cast<__m512>(vector));
#else
  // By halves. AVX2's masked store is slower than this on AMD.
  T lanes[kLanes<T>];
  store(lanes, vector);
#pragma GCC unroll 3
  for (int part = kLanes<T> / 2; part > 0; part /= 2) {
    const int done = count & -2 * part;
    if (count & part) std::memcpy(target + done, lanes + done, part * sizeof(T));
  }
#endif
}

// Calls body(i, count) for each vector's worth of [0, size). In all calls but the last, `count`
// is a constant once inlined, so load and store cost nothing extra.
template <typename T, typename Body>
[[gnu::flatten]] inline void for_lanes(Index size, const Body& body) {
  Index i = 0;
  for (; i + kLanes<T> <= size; i += kLanes<T>) body(i, kLanes<T>);
  if (i < size) body(i, static_cast<int>(size - i));
}

// The same, with a short first call if that aligns `array + i` in the others. A vector that
// straddles two cache lines costs twice as much to load, and more to store.
template <typename T, typename Body>
[[gnu::flatten]] inline void for_aligned_lanes(const T* array, Index size, const Body& body) {
  const int lead = size < 8 * kLanes<T>
                       ? 0
                       : -reinterpret_cast<std::uintptr_t>(array) % simd::kBytes / sizeof(T);
  if (lead > 0) body(0, lead);
  for_lanes<T>(size - lead, [&](Index i, int count) { body(lead + i, count); });
}

// These two give `b` if either is NaN. With a constant operand, GCC would compare and blend.
template <typename V>
inline V maximum(V a, V b) {
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<V, Vector<float>>) return _mm512_max_ps(a, b);
  if constexpr (std::is_same_v<V, Vector<double>>) return _mm512_max_pd(a, b);
#elif defined(__AVX2__)
  if constexpr (std::is_same_v<V, Vector<float>>) return _mm256_max_ps(a, b);
  if constexpr (std::is_same_v<V, Vector<double>>) return _mm256_max_pd(a, b);
#endif
  return a > b ? a : b;
}

template <typename V>
inline V minimum(V a, V b) {
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<V, Vector<float>>) return _mm512_min_ps(a, b);
  if constexpr (std::is_same_v<V, Vector<double>>) return _mm512_min_pd(a, b);
#elif defined(__AVX2__)
  if constexpr (std::is_same_v<V, Vector<float>>) return _mm256_min_ps(a, b);
  if constexpr (std::is_same_v<V, Vector<double>>) return _mm256_min_pd(a, b);
#endif
  return a < b ? a : b;
}

// Bit i is set where a[i] > b[i], in vectors of integers.
template <typename V>
inline unsigned lanes_above(V a, V b) {
  [[maybe_unused]] constexpr bool kWide = sizeof(a[0]) == 8;
#if defined(__AVX512F__)
  const auto x = std::bit_cast<__m512i>(a), y = std::bit_cast<__m512i>(b);
  return kWide ? _mm512_cmpgt_epi64_mask(x, y) : _mm512_cmpgt_epi32_mask(x, y);
#elif defined(__AVX2__)
  return kWide ? _mm256_movemask_pd(std::bit_cast<__m256d>(a > b))
               : _mm256_movemask_ps(std::bit_cast<__m256>(a > b));
#else
  unsigned bits = 0;
  for (unsigned i = 0; i < sizeof(a) / sizeof(a[0]); ++i) bits |= unsigned{a[i] > b[i]} << i;
  return bits;
#endif
}

// Combines all lanes, by halves.
template <int kStep = 0, typename V, typename Combine>
inline auto reduce(V vector, const Combine& combine) {
  constexpr int kCount = sizeof(V) / sizeof(vector[0]), kHalf = kCount >> (kStep + 1);
  if constexpr (kHalf == 0) {
    return vector[0];
  } else {
    const V swapped = [&]<int... kI>(std::integer_sequence<int, kI...>) {
      return __builtin_shufflevector(vector, vector, (kI ^ kHalf)...);
    }(std::make_integer_sequence<int, kCount>());
    return reduce<kStep + 1>(combine(vector, swapped), combine);
  }
}

template <typename V>
inline auto sum_lanes(V vector) {
  return reduce(vector, [](V a, V b) { return a + b; });
}

// Lane i of the result combines all lanes of vectors[i], for i below `count`. Neighbours share
// their shuffles, so this costs a third as much as one reduce each. It overwrites `vectors`.
template <typename V, int kCount, typename Combine>
inline V reduce_each(V (&vectors)[kCount], int count, const Combine& combine) {
  const auto fold = [&]<int... kI>(V a, V b, std::integer_sequence<int, kI...>) {
    return combine(__builtin_shufflevector(a, b, (2 * kI)...),
                   __builtin_shufflevector(a, b, (2 * kI + 1)...));
  };
#pragma GCC unroll 4
  for (int width = kCount; width > 1; width /= 2, count = (count + 1) / 2) {
    for (int i = 0; i < count; i += 2) {
      vectors[i / 2] = fold(vectors[i], vectors[std::min(i + 1, count - 1)],
                            std::make_integer_sequence<int, kCount>());
    }
  }
  return vectors[0];
}

// Transposes a square of vectors: log2(lanes) rounds of a perfect shuffle.
template <typename V, int kCount>
[[gnu::always_inline]] inline void transpose(V (&rows)[kCount]) {
  const auto zip = []<int kFrom, int... kI>(V a, V b, std::integer_sequence<int, kI...>) {
    return __builtin_shufflevector(a, b, (kFrom + kI / 2 + kI % 2 * kCount)...);
  };
  constexpr auto kAll = std::make_integer_sequence<int, kCount>();
#pragma GCC unroll 4
  for (int round = 1; round < kCount; round *= 2) {
    V zipped[kCount];
#pragma GCC unroll 8
    for (int i = 0; i < kCount / 2; ++i) {
      zipped[2 * i] = zip.template operator()<0>(rows[i], rows[i + kCount / 2], kAll);
      zipped[2 * i + 1] = zip.template operator()<kCount / 2>(rows[i], rows[i + kCount / 2], kAll);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kCount; ++i) rows[i] = zipped[i];
  }
}

}  // namespace nextword::kernels
