#include "kernels/copy.h"

#include "base/parallel.h"
#include "kernels/lanes.h"

namespace nextword::kernels {
namespace {

// The source's columns and the target's rows are contiguous.
template <typename T>
void copy_transposing(Input<T> source, Matrix<T> target) {
  for_lanes<T>(target.cols, [&](Index j, int width) {
    for_lanes<T>(target.rows, [&](Index i, int height) {
      Vector<T> square[kLanes<T>];
#pragma GCC unroll 16
      for (int k = 0; k < kLanes<T>; ++k) {
        square[k] = k < width ? load(&source(i, j + k), height) : Vector<T>{};
      }
      transpose(square);
#pragma GCC unroll 16
      for (int k = 0; k < kLanes<T>; ++k) {
        if (k < height) store(target.row(i + k) + j, square[k], width);
      }
    });
  });
}

}  // namespace

template <typename T>
void copy(Input<T> source, Matrix<T> target) {
  if (target.col_stride != 1 && target.row_stride == 1) {
    source = source.transposed();
    target = target.transposed();
  }
  if (target.col_stride == 1 && (source.data == nullptr || source.col_stride == 1)) {
    for (Index i = 0; i < target.rows; ++i) {
      for_lanes<T>(target.cols, [&](Index j, int n) {
        store(target.row(i) + j, source.data ? load(source.row(i) + j, n) : Vector<T>{}, n);
      });
    }
  } else if (target.col_stride == 1 && source.row_stride == 1) {
    copy_transposing(source, target);
  } else {
    for (Index i = 0; i < target.rows; ++i) {
      for (Index j = 0; j < target.cols; ++j) target(i, j) = source.data ? source(i, j) : T{0};
    }
  }
}

template <typename T>
void add(const T* source, T* target, Index size, int threads) {
  parallel_for(size, kStreamGrain, threads, [=](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) target[i] += source[i];
  });
}

template <typename T>
void sum_columns(Input<T> matrix, T* sums, int threads) {
  constexpr Index kWidth = 64;  // whole cache lines, so that threads share none
  const Index grain = ceil_div(kStreamGrain, kWidth * std::max<Index>(matrix.rows, 1));
  parallel_for(ceil_div(matrix.cols, kWidth), grain, threads, [=](Index begin, Index end) {
    const Index first = begin * kWidth, width = std::min(end * kWidth, matrix.cols) - first;
    T* part = sums + first;
    std::fill_n(part, width, T{0});
    for (Index i = 0; i < matrix.rows; ++i) {
      const T* row = matrix.row(i) + first;
      for (Index j = 0; j < width; ++j) part[j] += row[j];
    }
  });
}

template void copy(Input<float>, Matrix<float>);
template void copy(Input<double>, Matrix<double>);
template void add(const float*, float*, Index, int);
template void add(const double*, double*, Index, int);
template void sum_columns(Input<float>, float*, int);
template void sum_columns(Input<double>, double*, int);

}  // namespace nextword::kernels
