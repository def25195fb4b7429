#include "vectors/logistic_step.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

#include "base/simd.h"
#include "vectors/matrix.h"

namespace nextword::vectors {
namespace {

using Floats = simd::Vector<float>;
using Ints = simd::Vector<std::int32_t>;
constexpr int kLanes = simd::kLanes<float>;
using Lanes = std::make_integer_sequence<int, kLanes>;

constexpr Index kLine = Matrix::kLine;
constexpr std::size_t kStepsAhead = 2;

// Beyond this score, the sigmoid is 0 or 1 to float's precision.
constexpr float kScoreLimit = 40;

// The vector whose lane i is value(i).
template <typename Value, int... kLane>
[[gnu::always_inline]] inline Ints by_lane(Value value, std::integer_sequence<int, kLane...>) {
  return Ints{value(kLane)...};
}

// GCC would fold a load into each multiplication that uses it, and loads would then set the pace.
[[gnu::always_inline]] inline Floats load_once(const float* source) {
  Floats vector = simd::load(source);
#ifdef __x86_64__
  asm("" : "+v"(vector));
#endif
  return vector;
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

// A sum of logarithms, kept as a product, so that a term costs a multiplication. Exponents move
// into integers before they can overflow.
class LogSum {
 public:
  // Adds the logarithm of each lane, which must be at least 1.
  void add(Floats values) {
    const auto bits = reinterpret_cast<Ints>(mantissas_ * values);
    exponents_ += (bits >> 23) - 127;
    mantissas_ = reinterpret_cast<Floats>((bits & 0x7fffff) | 127 << 23);
  }

  double total() const {
    double product = 1, exponent = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      product *= mantissas_[lane];
      exponent += exponents_[lane];
    }
    return std::log(product) + exponent * std::numbers::ln2;
  }

 private:
  Floats mantissas_ = simd::broadcast(1.0f);
  Ints exponents_{};
};

// Inputs go two at a time, and a tile holds their scores, or errors, against every output.
template <int kOutputs>
struct Tile {
  static constexpr int kVectors = ceil_div(2 * kOutputs, kLanes);
  alignas(Floats) float values[kVectors * kLanes];
};

// tile[i * kOutputs + j] = inputs[i] . outputs[j]
template <int kInputs, int kOutputs>
[[gnu::always_inline]] inline void score(const float* first, const float* second,
                                         float* const* outputs, Index dim, Tile<kOutputs>& tile) {
  Floats sums[2 * kOutputs] = {};
  Index d = 0;
  do {
#pragma GCC unroll 8
    for (int j = 0; j < kOutputs; ++j) {
      const Floats w = load_once(outputs[j] + d);
      sums[j] += simd::load(first + d) * w;
      if constexpr (kInputs == 2) sums[kOutputs + j] += simd::load(second + d) * w;
    }
  } while ((d += kLanes) < dim);
  [&]<int... kV>(std::integer_sequence<int, kV...>) {
    (simd::store(tile.values + kV * kLanes,
                 sum_each<2 * kOutputs - kV * kLanes>(sums + kV * kLanes)),
     ...);
  }(std::make_integer_sequence<int, Tile<kOutputs>::kVectors>{});
}

// Replaces each of the first `count` scores s by its error, rate * (label - sigmoid(s)).
template <int kOutputs>
[[gnu::always_inline]] inline void to_errors(Tile<kOutputs>& tile, int count, unsigned labels,
                                             float rate, LogSum& loss) {
  const Floats one = simd::broadcast(1.0f), limit = simd::broadcast(kScoreLimit);
#pragma GCC unroll 4
  for (int first = 0; first < 2 * kOutputs; first += kLanes) {
    const Ints label_bit = by_lane([&](int i) { return 1 << (first + i) % kOutputs; }, Lanes{});
    const Ints in_use = by_lane([&](int i) { return first + i; }, Lanes{}) < count;
    const Floats sign = (label_bit & static_cast<int>(labels)) != 0 ? one : -one;

    Floats wrongness = -sign * simd::load(tile.values + first);
    wrongness = wrongness < limit ? wrongness : limit;  // a NaN becomes the greatest loss
    wrongness = wrongness > -limit ? wrongness : -limit;
    const Floats odds = in_use ? exp(wrongness) : Floats{};
    loss.add(one + odds);
    simd::store(tile.values + first, rate * sign * odds / (one + odds));
  }
}

// inputs += errors * outputs and outputs += errors' * inputs, on kColumns vectors from column d.
// The outputs and their changes stay in registers while the inputs pass by.
template <int kColumns, int kOutputs>
[[gnu::always_inline]] inline void update(std::span<float* const> inputs, float* const* outputs,
                                          const Tile<kOutputs>* tiles, Index d) {
  Floats w[kOutputs][kColumns], change[kOutputs][kColumns] = {};
#pragma GCC unroll 8
  for (int j = 0; j < kOutputs; ++j) {
    for (int c = 0; c < kColumns; ++c) w[j][c] = simd::load(outputs[j] + d + c * kLanes);
  }
  const auto pass = [&](float* input, const float* errors) __attribute__((always_inline)) {
    Floats x[kColumns], moved[kColumns];
    for (int c = 0; c < kColumns; ++c) moved[c] = x[c] = simd::load(input + d + c * kLanes);
#pragma GCC unroll 8
    for (int j = 0; j < kOutputs; ++j) {
      for (int c = 0; c < kColumns; ++c) {
        moved[c] += errors[j] * w[j][c];
        change[j][c] += errors[j] * x[c];
      }
    }
    for (int c = 0; c < kColumns; ++c) simd::store(input + d + c * kLanes, moved[c]);
  };
  std::size_t i = 0;
  for (; i + 1 < inputs.size(); i += 2, ++tiles) {
    pass(inputs[i], tiles->values);
    pass(inputs[i + 1], tiles->values + kOutputs);
  }
  if (i < inputs.size()) pass(inputs[i], tiles->values);
#pragma GCC unroll 8
  for (int j = 0; j < kOutputs; ++j) {
    for (int c = 0; c < kColumns; ++c) {
      float* const target = outputs[j] + d + c * kLanes;
      simd::store(target, simd::load(target) + change[j][c]);
    }
  }
}

// Prefetches are spread among the arithmetic: in a burst they would wait for each other.
[[gnu::always_inline]] inline void prefetch(const LogisticStep& step, Index d) {
  prefetch_to_write(step.upcoming_input + d);
#pragma GCC unroll 8
  for (const float* output : step.outputs) prefetch_to_write(output + d);
}

// CBOW has a single input, and knowing so removes the loops over inputs and half of the scores.
template <int kOutputs, bool kSingle>
void take_step(const LogisticStep& step, const LogisticStep& later, Index dim, float rate,
               LogSum& loss) {
  const int count = kSingle ? 1 : step.input_count;
  const std::span<float* const> inputs(step.inputs, count);
  float* outputs[kOutputs];  // a copy, which the compiler can see that no store changes
  std::copy_n(step.outputs, kOutputs, outputs);

  // Errors have a loop of their own, so that their long chains of arithmetic overlap.
  Tile<kOutputs> tiles[LogisticStep::kMaxInputs / 2];
  for (int i = 0; i < count; i += 2) {
    score<kSingle ? 1 : 2>(inputs[i], inputs[std::min(i + 1, count - 1)], outputs, dim,
                           tiles[i / 2]);
  }
  for (int i = 0; i < count; i += 2) {
    to_errors(tiles[i / 2], std::min(count - i, 2) * kOutputs, step.labels, rate, loss);
  }

  Index d = 0;
  if constexpr (simd::kRegisters >= 32) {
    for (; d + kLanes < dim; d += 2 * kLanes) {
      if (d % kLine == 0) prefetch(later, d);
      if (kLanes == kLine) prefetch(later, d + kLine);
      update<2>(inputs, outputs, tiles, d);
    }
  }
  for (; d < dim; d += kLanes) {
    if (d % kLine == 0) prefetch(later, d);
    update<1>(inputs, outputs, tiles, d);
  }
}

template <bool kSingle>
constexpr std::array kByOutputs{take_step<1, kSingle>, take_step<2, kSingle>,
                                take_step<3, kSingle>, take_step<4, kSingle>,
                                take_step<5, kSingle>, take_step<6, kSingle>};
static_assert(kByOutputs<true>.size() == LogisticStep::kMaxOutputs);

}  // namespace

double take_steps(std::span<const LogisticStep> steps, Index dim, float rate) {
  LogSum loss;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const LogisticStep& later = steps[std::min(i + kStepsAhead, steps.size() - 1)];
    const auto& by_outputs = steps[i].input_count == 1 ? kByOutputs<true> : kByOutputs<false>;
    by_outputs[steps[i].output_count - 1](steps[i], later, dim, rate, loss);
  }
  return loss.total();
}

}  // namespace nextword::vectors
