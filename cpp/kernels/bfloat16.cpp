#include "kernels/bfloat16.h"

#include <cstdint>

#include "kernels/precision.h"

namespace nextword::kernels {
namespace {

using V = Vector<float>;
using Bits = Vector<std::uint32_t>;
constexpr int kStep = kLanes<float>;

// A bfloat16 is a float's upper half. Adding half of its last place first rounds to the nearest.
V paired(V low, V high) {
  constexpr std::uint32_t kHalf = 0x8000;
  return std::bit_cast<V>(((std::bit_cast<Bits>(low) + kHalf) >> 16) |
                          ((std::bit_cast<Bits>(high) + kHalf) & 0xffff0000));
}

template <int... kI>
V paired_neighbours(V first, V second, std::integer_sequence<int, kI...>) {
  return paired(__builtin_shufflevector(first, second, (2 * kI)...),
                __builtin_shufflevector(first, second, (2 * kI + 1)...));
}

}  // namespace

bool has_bfloat16() {
#if defined(__AVX512F__)
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

// Intel's server cores run the instruction at about half the rate of float multiply-adds.
bool bfloat16_is_faster() {
#if defined(__AVX512F__)
  return has_bfloat16() && __builtin_cpu_is("amd");
#else
  return false;
#endif
}

void pair_rows(Matrix<const float> source, Matrix<float> pairs) {
  constexpr Index kAhead = 16;  // rows; the hardware does not foresee strides beyond a page
  for (Index k = 0; k < source.rows; k += 2) {
    const float *low = source.row(k), *high = k + 1 < source.rows ? source.row(k + 1) : nullptr;
    float* out = pairs.row(k / 2);
    const Index ahead = kAhead * source.row_stride;
    for_lanes<float>(source.cols, [=](Index j, int n) {
      __builtin_prefetch(low + ahead + j, 0, 2);
      __builtin_prefetch(low + ahead + source.row_stride + j, 0, 2);
      store(out + j, paired(load(low + j, n), high ? load(high + j, n) : V{}));
    });
  }
}

void pair_columns(Matrix<const float> source, Matrix<float> pairs) {
  constexpr auto kAll = std::make_integer_sequence<int, kStep>();
  const Index whole = source.cols / (2 * kStep) * (2 * kStep);
  const int left = static_cast<int>(source.cols - whole);
  for (Index i = 0; i < source.rows; ++i) {
    const float* in = source.row(i);
    float* out = pairs.row(i);
    for (Index k = 0; k < whole; k += 2 * kStep) {
      store(out + k / 2, paired_neighbours(load(in + k), load(in + k + kStep), kAll));
    }
    if (left == 0) continue;
    const V second = left > kStep ? load(in + whole + kStep, left - kStep) : V{};
    store(out + whole / 2,
          paired_neighbours(load(in + whole, std::min(left, kStep)), second, kAll));
  }
}

}  // namespace nextword::kernels
