// The inner loop of word2vec: logistic regression between two small sets of rows.
#pragma once

#include <cstdint>
#include <span>

#include "base/index.h"
#include "base/simd.h"

namespace nextword::vectors {

// The most rows on each side of a step. The outputs' limit is what sixteen registers allow. The
// inputs' keeps the sum of updates that do not see each other from overshooting.
inline constexpr int kMaxInputs = 10, kMaxOutputs = 6;

// A sum of logarithms, kept as a product, so that a term costs a multiplication. Exponents move
// into integers before they can overflow; total() is due within ten million terms.
class LogSum {
 public:
  using Floats = simd::Vector<float>;
  using Ints = simd::Vector<std::int32_t>;

  // Adds the logarithm of each lane, which must be at least 1.
  void add(Floats values) {
    const auto bits = reinterpret_cast<Ints>(mantissas_ * values);
    exponents_ += (bits >> 23) - 127;
    mantissas_ = reinterpret_cast<Floats>((bits & 0x7fffff) | 127 << 23);
  }

  double total() const;

 private:
  Floats mantissas_ = simd::broadcast(1.0f);
  Ints exponents_{};
};

// One step of gradient descent on the sum, over every input x and every output w, of
//
//   -log sigmoid(x . w)    where w's bit in `labels` is set,
//   -log sigmoid(-x . w)   where it is not.
//
// All the scores are taken before any row changes, which turns the work into three small matrix
// products (Ji et al. 2016). Rows are those of a Matrix, and may repeat on either side.
void logistic_step(std::span<float* const> inputs, std::span<float* const> outputs, unsigned labels,
                   Index dim, float rate, LogSum& loss);

}  // namespace nextword::vectors
