// The matrix product's inner part, for callers that use one right-hand side many times.
#pragma once

#include "base/pool.h"
#include "base/simd.h"
#include "kernels/matrix.h"
#include "kernels/precision.h"

namespace nextword::kernels {

// The right-hand side of a product, cut into panels a few vectors wide.
template <typename T>
class Panels {
 public:
  // With six rows, a tile of sums this many vectors wide fills three quarters of the registers.
  static constexpr int kVectors = simd::kRegisters / 8;
  static constexpr Index kWidth = kVectors * simd::kLanes<T>;

  // Rows of the left-hand side from which a contiguous copy repays its cost.
  static constexpr Index kRowsToPack = 48;

  Panels() = default;

  // `uses` is the number of rows that will be multiplied by `b`. If they are few, and b's rows
  // are contiguous, the panels point into `b`. In bfloat16, both operands must have contiguous
  // rows or columns.
  Panels(Matrix<const T> b, Index uses, Precision precision = Precision::kFull);

  // c = start + a * b, on this thread. The rows of `start` and `c` are contiguous; `start` may be
  // `c`, a repeated row, or empty for zeros. Each element is one chain of multiply-adds in order
  // of depth, so a row's result does not depend on the rows beside it.
  void multiply(Matrix<const T> a, Matrix<T> c, Matrix<const T> start = {}) const;

 private:
  Matrix<const T> panel(Index first_col) const;

  Matrix<const T> source_;
  bool pairs_ = false;
  Index depth_ = 0;  // the rows of a panel
  Index borrowed_cols_ = 0;
  Pooled<T> packed_;
};

// Cuts `size` into the fewest equal blocks of at most `limit`, in multiples of `unit`.
constexpr Index even_block(Index size, Index limit, Index unit = 1) {
  return size <= 0 ? unit : round_up(ceil_div(size, ceil_div(size, limit)), unit);
}

// The depth of one pass. Deeper passes read and write the result less often.
inline constexpr Index kMaxDepth = 512;

// How many of an operand's elements share the room of one.
constexpr Index packing(Precision precision) { return precision == Precision::kBfloat16 ? 2 : 1; }

// What a right-hand side may take of a core's second-level cache.
Index cache_budget_bytes();

}  // namespace nextword::kernels
