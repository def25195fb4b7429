// Products in bfloat16. The instruction multiplies pairs that are neighbours in depth, and adds
// both products to a float. A pair takes a float's room, so it is kept in one, and a matrix of
// pairs is a float matrix of half the depth.
#pragma once

#include "kernels/lanes.h"
#include "kernels/matrix.h"

namespace nextword::kernels {

inline constexpr bool kPairsCompiled = simd::kBytes == 64;

// sums += a.low * b.low + a.high * b.high. It is not part of x86-64-v4, and so is written as
// assembly: the compiler cannot then use it anywhere that has_bfloat16() does not guard.
template <typename V>
[[gnu::always_inline]] inline void add_pair_products([[maybe_unused]] V& sums, [[maybe_unused]] V a,
                                                     [[maybe_unused]] V b) {
#if defined(__AVX512F__)
  asm("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
#endif
}

// pairs(k, j) = source(2k, j) and source(2k + 1, j), rounded. An odd depth ends with a zero. The
// rows of `source` are contiguous, and those of `pairs` are written in whole vectors.
void pair_rows(Matrix<const float> source, Matrix<float> pairs);

// pairs(i, k) = source(i, 2k) and source(i, 2k + 1), likewise.
void pair_columns(Matrix<const float> source, Matrix<float> pairs);

}  // namespace nextword::kernels
