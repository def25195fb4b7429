#pragma once

#include <type_traits>

#include "base/index.h"

namespace nextword::kernels {

// A view of a matrix. Strides count elements.
template <typename T>
struct Matrix {
  Matrix() = default;
  Matrix(T* first, Index height, Index width) : Matrix(first, height, width, width) {}
  Matrix(T* first, Index height, Index width, Index row_step, Index col_step = 1)
      : data(first), rows(height), cols(width), row_stride(row_step), col_stride(col_step) {}

  operator Matrix<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, cols, row_stride, col_stride};
  }

  T* row(Index i) const { return data + i * row_stride; }
  T& operator()(Index i, Index j) const { return row(i)[j * col_stride]; }

  Matrix transposed() const { return {data, cols, rows, col_stride, row_stride}; }

  // A view with no data stands for zeros, and so does any part of it.
  Matrix block(Index i, Index j, Index height, Index width) const {
    return {data == nullptr ? nullptr : &(*this)(i, j), height, width, row_stride, col_stride};
  }
  Matrix row_range(Index i, Index height) const { return block(i, 0, height, cols); }
  Matrix col_range(Index j, Index width) const { return block(0, j, rows, width); }

  T* data = nullptr;
  Index rows = 0, cols = 0, row_stride = 0, col_stride = 1;
};

// A read-only argument. It takes no part in deducing T, so a writable view converts to it.
template <typename T>
using Input = std::type_identity_t<Matrix<const T>>;

// One row, repeated: a bias.
template <typename T>
Matrix<const T> repeated_row(const T* row, Index rows, Index cols) {
  return {row, rows, cols, 0};
}

}  // namespace nextword::kernels
