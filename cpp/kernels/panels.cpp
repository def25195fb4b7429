#include "kernels/panels.h"

#include <Eigen/Core>
#include <array>

#include "kernels/copy.h"
#include "kernels/lanes.h"

namespace nextword::kernels {
namespace {

// Rows of `a` that stay in the first-level cache while the panels go by.
constexpr Index kStripRows = 24;

// Two multiply-add units with a latency of four need eight independent sums or more.
constexpr int kMaxRows = 8;
constexpr int max_rows(int vectors) {
  return std::min(kMaxRows, simd::kRegisters * 3 / 4 / vectors);
}

template <typename T>
struct Tile {
  Matrix<const T> a, b, start;
  Matrix<T> c;
};

// The micro-kernel. A tile of c stays in registers; each step of depth loads one row of the panel
// and broadcasts one element from each row of a, which therefore needs no packing.
template <typename T, int kRows, int kVectors>
void multiply_tile(const Tile<T>& tile, Index first_row) {
  constexpr int kLast = kVectors - 1;
  const int tail = static_cast<int>(tile.c.cols) - kLast * kLanes<T>;
  Vector<T> sums[kRows][kVectors];
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      sums[i][v] = tile.start.data == nullptr ? Vector<T>{}
                                              : load(tile.start.row(first_row + i) + v * kLanes<T>,
                                                     v == kLast ? tail : kLanes<T>);
    }
  }
  const T *a = tile.a.row(first_row), *b = tile.b.data;
  const Index a_row = tile.a.row_stride, a_step = tile.a.col_stride, b_step = tile.b.row_stride;
  for (Index k = tile.a.cols; k > 0; --k, a += a_step, b += b_step) {
    Vector<T> right[kVectors];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) right[v] = load(b + v * kLanes<T>);
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      const Vector<T> left = broadcast(a[i * a_row]);
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) sums[i][v] += left * right[v];
    }
  }
  T* const c = tile.c.row(first_row);
  const Index c_row = tile.c.row_stride;
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      store(c + i * c_row + v * kLanes<T>, sums[i][v], v == kLast ? tail : kLanes<T>);
    }
  }
}

// kKernels<T>[(vectors - 1) * kMaxRows + rows - 1]
template <typename T>
constexpr auto kKernels = []<int... kI>(std::integer_sequence<int, kI...>) {
  return std::array{&multiply_tile<T, std::min(kI % kMaxRows + 1, max_rows(kI / kMaxRows + 1)),
                                   kI / kMaxRows + 1>...};
}(std::make_integer_sequence<int, Panels<T>::kVectors * kMaxRows>());

// One strip by one panel, in tiles of nearly equal height: a last tile of one row would be slow.
template <typename T>
void multiply_strip(const Tile<T>& strip) {
  const int vectors = static_cast<int>(ceil_div(strip.c.cols, kLanes<T>));
  const int rows = static_cast<int>(strip.c.rows), most = max_rows(vectors);
  for (int row = 0, tiles = (rows + most - 1) / most; tiles > 0; --tiles) {
    const int height = (rows - row) / tiles;
    kKernels<T>[(vectors - 1) * kMaxRows + height - 1](strip, row);
    row += height;
  }
}

}  // namespace

Index cache_budget_bytes() {
  static const Index bytes = std::clamp<Index>(Eigen::l2CacheSize() / 2, 128 << 10, 1 << 20);
  return bytes;
}

template <typename T>
Panels<T>::Panels(Matrix<const T> b, Index uses) : source_(b) {
  if (b.col_stride == 1 && uses < kRowsToPack) {
    borrowed_cols_ = b.cols % kLanes<T> == 0 ? b.cols : b.cols / kWidth * kWidth;
  }
  if (borrowed_cols_ == b.cols) return;
  packed_ = Pooled<T>(b.rows * round_up(b.cols - borrowed_cols_, kLanes<T>));
  for (Index j = borrowed_cols_; j < b.cols; j += kWidth) {
    const Matrix<const T> place = panel(j);
    const Matrix<T> target(const_cast<T*>(place.data), b.rows, place.cols, place.row_stride);
    if (target.cols < target.row_stride) {
      copy<T>({}, target.col_range(target.row_stride - kLanes<T>, kLanes<T>));
    }
    copy<T>(b.col_range(j, target.cols), target);
  }
}

template <typename T>
Matrix<const T> Panels<T>::panel(Index first_col) const {
  const Index width = std::min(kWidth, source_.cols - first_col);
  if (first_col < borrowed_cols_) return source_.col_range(first_col, width);
  return {packed_.data() + (first_col - borrowed_cols_) * source_.rows, source_.rows, width,
          round_up(width, kLanes<T>)};
}

template <typename T>
void Panels<T>::multiply(Matrix<const T> a, Matrix<T> c, Matrix<const T> start) const {
  if (a.cols == 0) return copy<T>(start, c);
  const Index max_depth = even_block(a.cols, kMaxDepth);
  const Index strip_rows = c.rows < 4 * kStripRows ? c.rows : kStripRows;
  // A transposed `a` has a cache line for each step of depth, and those may all share a few sets.
  const bool gather = a.col_stride != 1 && c.cols > kWidth;
  const Pooled<T> gathered = gather ? Pooled<T>(strip_rows * max_depth) : Pooled<T>();
  for (Index k = 0; k < a.cols; k += max_depth, start = c) {
    const Index depth = std::min(max_depth, a.cols - k);
    for (Index i = 0; i < c.rows; i += strip_rows) {
      const Index rows = std::min(strip_rows, c.rows - i);
      Matrix<const T> strip = a.block(i, k, rows, depth);
      if (gather) {
        const Matrix<T> target(gathered.data(), depth, rows);
        copy<T>(strip.transposed(), target);
        strip = target.transposed();
      }
      for (Index j = 0; j < c.cols; j += kWidth) {
        const Matrix<const T> b = panel(j).row_range(k, depth);
        multiply_strip<T>({strip, b, start.block(i, j, rows, b.cols), c.block(i, j, rows, b.cols)});
      }
    }
  }
}

template class Panels<float>;
template class Panels<double>;

}  // namespace nextword::kernels
