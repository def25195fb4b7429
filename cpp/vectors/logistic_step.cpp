#include "vectors/logistic_step.h"

#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace nextword::vectors {
namespace {

using Floats = LogSum::Floats;
using Ints = LogSum::Ints;
constexpr int kLanes = simd::kLanes<float>;
using Lanes = std::make_integer_sequence<int, kLanes>;

// Beyond this score, the sigmoid is 0 or 1 to float's precision.
constexpr float kScoreLimit = 40;

// The vector whose lane i is value(i).
template <typename Value, int... kLane>
[[gnu::always_inline]] inline Ints by_lane(Value value, std::integer_sequence<int, kLane...>) {
  return Ints{value(kLane)...};
}

// Adds neighbouring runs of kRun lanes: a's sums go to the even runs, and b's to the odd ones.
template <int kRun, int... kLane>
[[gnu::always_inline]] inline Floats fold(Floats a, Floats b,
                                          std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(a, b, (kLane & kRun ? kLanes + kLane : kLane)...) +
         __builtin_shufflevector(a, b, (kLane & kRun ? kLanes + kLane - kRun : kLane + kRun)...);
}

// Lane i is the sum of the lanes of vectors[i]; lanes from kCount on mean nothing. Summing them
// together takes one shuffle a vector, where summing each alone would take four.
template <int kCount, int kWidth = kLanes>
[[gnu::always_inline]] inline Floats sum_each(const Floats* vectors) {
  if constexpr (kWidth == 1) {
    return vectors[0];
  } else {
    constexpr int kHalf = kWidth / 2;
    const Floats low = sum_each<kCount, kHalf>(vectors);
    if constexpr (kCount <= kHalf) {
      return fold<kHalf>(low, low, Lanes{});
    } else {
      return fold<kHalf>(low, sum_each<kCount - kHalf, kHalf>(vectors + kHalf), Lanes{});
    }
  }
}

// e^x = 2^n 2^f with n an integer and |f| <= 1/2, to a relative 4e-6.
[[gnu::always_inline]] inline Floats exp(Floats x) {
  constexpr float kRounder = 0x1.8p23f;  // adding it leaves the nearest integer in the low bits
  const Floats power = x * std::numbers::log2e_v<float>;
  const Floats rounded = power + kRounder;
  const Floats f = power - (rounded - kRounder), f2 = f * f;
  const Floats fraction =
      (1.0f + 0.69312195f * f) + f2 * ((0.24023725f + 0.05591728f * f) + f2 * 0.00960012f);
  return reinterpret_cast<Floats>(reinterpret_cast<Ints>(fraction) +
                                  (reinterpret_cast<Ints>(rounded) << 23));
}

// errors[i * kOutputs + j] = rate * (label of j - sigmoid(inputs[i] . outputs[j])), from the
// products that are still spread over the lanes of `sums`. Writes whole vectors.
template <int kPairs, int kOutputs, int kFirst = 0>
[[gnu::always_inline]] inline void store_errors(const Floats* sums, unsigned labels, float rate,
                                                float* errors, LogSum& loss) {
  const Ints label_bit = by_lane([](int i) { return 1 << (kFirst + i) % kOutputs; }, Lanes{});
  const Ints in_use = by_lane([](int i) { return kFirst + i < kPairs ? -1 : 0; }, Lanes{});
  const Floats one = simd::broadcast(1.0f), limit = simd::broadcast(kScoreLimit);
  const Floats sign = (label_bit & static_cast<int>(labels)) != 0 ? one : -one;

  Floats wrongness = -sign * sum_each<kPairs - kFirst>(sums + kFirst);
  wrongness = wrongness < limit ? wrongness : limit;  // a NaN becomes the greatest loss
  wrongness = wrongness > -limit ? wrongness : -limit;
  const auto odds = reinterpret_cast<Floats>(reinterpret_cast<Ints>(exp(wrongness)) & in_use);
  loss.add(one + odds);
  simd::store(errors + kFirst, rate * sign * odds / (one + odds));
  if constexpr (kFirst + kLanes < kPairs) {
    store_errors<kPairs, kOutputs, kFirst + kLanes>(sums, labels, rate, errors, loss);
  }
}

template <int kInputs, int kOutputs>
[[gnu::always_inline]] inline void score(float* const* inputs, float* const* outputs,
                                         unsigned labels, Index dim, float rate, float* errors,
                                         LogSum& loss) {
  Floats sums[kInputs * kOutputs] = {};
  Index d = 0;
  do {
#pragma GCC unroll 8
    for (int j = 0; j < kOutputs; ++j) {
      const Floats w = simd::load(outputs[j] + d);
#pragma GCC unroll 2
      for (int i = 0; i < kInputs; ++i) sums[i * kOutputs + j] += simd::load(inputs[i] + d) * w;
    }
  } while ((d += kLanes) < dim);
  store_errors<kInputs * kOutputs, kOutputs>(sums, labels, rate, errors, loss);
}

// inputs += errors * outputs and outputs += errors' * inputs, on kColumns vectors from column d.
// The outputs and their changes stay in registers while the inputs pass by.
template <int kColumns, int kOutputs>
[[gnu::always_inline]] inline void update(std::span<float* const> inputs, float* const* outputs,
                                          const float* errors, Index d) {
  Floats w[kOutputs][kColumns], change[kOutputs][kColumns] = {};
#pragma GCC unroll 8
  for (int j = 0; j < kOutputs; ++j) {
    for (int c = 0; c < kColumns; ++c) w[j][c] = simd::load(outputs[j] + d + c * kLanes);
  }
  for (float* input : inputs) {
#pragma GCC unroll 2
    for (int c = 0; c < kColumns; ++c) {
      const Floats x = simd::load(input + d + c * kLanes);
      Floats moved = x;
#pragma GCC unroll 8
      for (int j = 0; j < kOutputs; ++j) {
        moved += errors[j] * w[j][c];
        change[j][c] += errors[j] * x;
      }
      simd::store(input + d + c * kLanes, moved);
    }
    errors += kOutputs;
  }
#pragma GCC unroll 8
  for (int j = 0; j < kOutputs; ++j) {
    for (int c = 0; c < kColumns; ++c) {
      float* const target = outputs[j] + d + c * kLanes;
      simd::store(target, simd::load(target) + change[j][c]);
    }
  }
}

template <int kOutputs>
void step(std::span<float* const> inputs, float* const* output_rows, unsigned labels, Index dim,
          float rate, LogSum& loss) {
  float* outputs[kOutputs];  // a copy, which the compiler can see that no store changes
  for (int j = 0; j < kOutputs; ++j) outputs[j] = output_rows[j];

  float errors[kMaxInputs * kOutputs + kLanes];
  std::size_t i = 0;
  for (; i + 2 <= inputs.size(); i += 2) {
    score<2, kOutputs>(&inputs[i], outputs, labels, dim, rate, errors + i * kOutputs, loss);
  }
  if (i < inputs.size()) {
    score<1, kOutputs>(&inputs[i], outputs, labels, dim, rate, errors + i * kOutputs, loss);
  }

  Index d = 0;
  if constexpr (simd::kRegisters >= 32) {
    for (; d + kLanes < dim; d += 2 * kLanes) update<2, kOutputs>(inputs, outputs, errors, d);
  }
  for (; d < dim; d += kLanes) update<1, kOutputs>(inputs, outputs, errors, d);
}

}  // namespace

double LogSum::total() const {
  double product = 1, exponent = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    product *= mantissas_[lane];
    exponent += exponents_[lane];
  }
  return std::log(product) + exponent * std::numbers::ln2;
}

void logistic_step(std::span<float* const> inputs, std::span<float* const> outputs, unsigned labels,
                   Index dim, float rate, LogSum& loss) {
  static constexpr std::array kSteps{step<1>, step<2>, step<3>, step<4>, step<5>, step<6>};
  static_assert(kSteps.size() == kMaxOutputs);
  kSteps[outputs.size() - 1](inputs, outputs.data(), labels, dim, rate, loss);
}

}  // namespace nextword::vectors
