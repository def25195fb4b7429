#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/buffer.h"

namespace nextword::vectors {

// One vector a row. Rows are padded to whole cache lines, so that no two share a line and no loop
// has a remainder. The padding must hold zeros, which training then leaves as they are.
class Matrix {
 public:
  static constexpr Index kLine = kCacheLine / sizeof(float);

  Matrix(Index rows, Index dim)
      : rows_(rows), dim_(dim), stride_(round_up(dim, kLine)), values_(rows * stride_) {}

  static Matrix zeros(Index rows, Index dim) {
    Matrix matrix(rows, dim);
    std::ranges::fill(matrix.values_, 0.0f);
    return matrix;
  }

  Index rows() const { return rows_; }
  Index dim() const { return dim_; }
  Index stride() const { return stride_; }
  float* operator[](Index row) { return values_.data() + row * stride_; }
  const float* operator[](Index row) const { return values_.data() + row * stride_; }

  // Gives up the memory, with the rows moved together: its first rows * dim values count.
  Buffer<float> release() {
    for (Index row = 1; row < rows_; ++row) {
      std::memmove(&values_[row * dim_], (*this)[row], dim_ * sizeof(float));
    }
    rows_ = 0;
    return std::move(values_);
  }

 private:
  Index rows_, dim_, stride_;
  Buffer<float> values_;
};

// Asks for a cache line as its only holder. A plain prefetch leaves it shared with the core that
// wrote it last, and the store must then wait. No x86-64 level lets the compiler emit this.
[[gnu::always_inline]] inline void prefetch_to_write(const float* address) {
#ifdef __x86_64__
  asm volatile("prefetchw %a0" : : "p"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace nextword::vectors
