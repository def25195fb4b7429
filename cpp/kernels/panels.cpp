#include "kernels/panels.h"

#include <Eigen/Core>
#include <array>

#include "kernels/bfloat16.h"
#include "kernels/copy.h"
#include "kernels/lanes.h"

namespace nextword::kernels {
namespace {

// How many rows of `a` stay in cache while the panels go by.
constexpr Index strip_height(Index rows, Index depth, bool one_panel, bool gathered) {
  if (gathered) return rows < 96 ? rows : 48;  // whole cache lines of a transposed `a`
  if (one_panel) return 192;                   // nothing is read twice
  if (depth <= 8) return 12;                   // stores set the pace, and like few streams
  return rows < 96 ? rows : 24;
}

// An operand that spans no more than this stays in the first-level cache as it is.
constexpr Index kSmallBytes = 32 << 10;

// Without cheap partial loads, a panel's rows are padded to whole vectors.
constexpr bool kMaskedLoads = simd::kBytes == 64;

// Two multiply-add units with a latency of four need eight independent sums or more.
constexpr int kMaxRows = 8;
constexpr int max_rows(int vectors) {
  return std::min(kMaxRows, simd::kRegisters * 3 / 4 / vectors);
}

template <typename T>
constexpr bool kCanPair = kPairsCompiled && std::is_same_v<T, float>;

template <typename T>
struct Tile {
  Matrix<const T> a, b, start;
  Matrix<T> c;
};

// The micro-kernel. A tile of c stays in registers; each step of depth loads one row of the panel
// and broadcasts one element from each row of a, which therefore needs no packing.
template <typename T, bool kPairs, int kRows, int kVectors>
[[gnu::always_inline]] inline void multiply_tile(const Tile<T>& tile, Index first_row, int tail) {
  constexpr int kLast = kVectors - 1;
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
    for (int v = 0; v < kVectors; ++v) {
      right[v] = load(b + v * kLanes<T>, kMaskedLoads && !kPairs && v == kLast ? tail : kLanes<T>);
    }
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      const Vector<T> left = broadcast(a[i * a_row]);
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        if constexpr (kPairs) {
          add_pair_products(sums[i][v], left, right[v]);
        } else {
          sums[i][v] += left * right[v];
        }
      }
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

// Tiles of one height, from row `begin` to `end`. Whole vectors get a loop without masks.
template <typename T, bool kPairs, int kRows, int kVectors>
void multiply_tiles(const Tile<T>& strip, Index begin, Index end) {
  const int tail = static_cast<int>(strip.c.cols) - (kVectors - 1) * kLanes<T>;
  if (tail == kLanes<T>) {
    for (; begin < end; begin += kRows)
      multiply_tile<T, kPairs, kRows, kVectors>(strip, begin, kLanes<T>);
  } else {
    for (; begin < end; begin += kRows)
      multiply_tile<T, kPairs, kRows, kVectors>(strip, begin, tail);
  }
}

// Indexed by (vectors - 1) * kMaxRows + rows - 1.
template <typename T, bool kPairs>
constexpr auto kKernels = []<int... kI>(std::integer_sequence<int, kI...>) {
  return std::array{
      &multiply_tiles<T, kPairs, std::min(kI % kMaxRows + 1, max_rows(kI / kMaxRows + 1)),
                      kI / kMaxRows + 1>...};
}(std::make_integer_sequence<int, Panels<T>::kVectors * kMaxRows>());

// One strip by one panel, in tiles of nearly equal height: a last tile of one row would be slow.
template <typename T>
void multiply_strip(const Tile<T>& strip, bool pairs) {
  const int vectors = static_cast<int>(ceil_div(strip.c.cols, kLanes<T>));
  const int rows = static_cast<int>(strip.c.rows), most = max_rows(vectors);
  const int tiles = (rows + most - 1) / most, height = (rows + tiles - 1) / tiles;
  const int in_shorter = (tiles * height - rows) * (height - 1);
  const auto& kernels = pairs ? kKernels<T, kCanPair<T>> : kKernels<T, false>;
  const auto* const kernel = &kernels[(vectors - 1) * kMaxRows + height - 1];
  if (in_shorter > 0) kernel[-1](strip, 0, in_shorter);
  kernel[0](strip, in_shorter, rows);
}

// Copies b into a panel, whose rows are padded with zeros to whole vectors.
template <typename T>
void pack(Input<T> b, Matrix<T> panel) {
  if (b.col_stride != 1) {
    if (!kMaskedLoads && b.cols < panel.cols) {
      copy<T>({}, panel.col_range(panel.cols - kLanes<T>, kLanes<T>));
    }
    return copy<T>(b, panel.col_range(0, b.cols));
  }
  constexpr Index kAhead = 16;  // rows; the hardware does not foresee strides beyond a page
  for (Index k = 0; k < b.rows; ++k) {
    for_lanes<T>(b.cols, [=](Index j, int n) {
      __builtin_prefetch(b.row(k + kAhead) + j, 0, 2);
      store(panel.row(k) + j, load(b.row(k) + j, n));
    });
  }
}

// The same, in pairs.
template <typename T>
void pack_pairs(Input<T> b, Matrix<T> panel) {
  if constexpr (kCanPair<T>) {
    if (b.col_stride == 1) return pair_rows(b, panel);
    const Index pitch = round_up(panel.rows, kLanes<T>);
    const Pooled<T> storage(kLanes<T> * pitch);
    for_lanes<T>(b.cols, [&](Index j, int n) {
      const Matrix<T> columns(storage.data(), n, panel.rows, pitch);
      pair_columns(b.col_range(j, n).transposed(), columns);
      copy<T>(columns.transposed(), panel.col_range(j, n));
    });
  }
}

// A copy of some rows of `a` in `room`, in pairs or not, and by columns if `a` is.
template <typename T>
Matrix<const T> copy_strip(Input<T> a, bool pairs, T* room) {
  const Index depth = pairs ? ceil_div(a.cols, 2) : a.cols;
  if constexpr (kCanPair<T>) {
    if (a.col_stride == 1) {
      const Matrix<T> rows(room, a.rows, depth, round_up(depth, kLanes<T>) | kLanes<T>);
      pair_columns(a, rows);
      return rows;
    }
  }
  const Matrix<T> columns(room, depth, round_up(a.rows, kLanes<T>));
  (pairs ? pack_pairs<T> : pack<T>)(a.transposed(), columns);
  return columns.col_range(0, a.rows).transposed();
}

}  // namespace

Index cache_budget_bytes() {
  static const Index bytes = std::clamp<Index>(Eigen::l2CacheSize() / 2, 128 << 10, 1 << 20);
  return bytes;
}

template <typename T>
Panels<T>::Panels(Matrix<const T> b, Index uses, Precision precision)
    : source_(b),
      pairs_(kCanPair<T> && precision == Precision::kBfloat16),
      depth_(pairs_ ? ceil_div(b.rows, 2) : b.rows) {
  const bool small = b.rows * std::abs(b.row_stride) * Index{sizeof(T)} <= kSmallBytes;
  if (!pairs_ && b.col_stride == 1 && (uses < kRowsToPack || (small && uses < 4 * kRowsToPack))) {
    borrowed_cols_ = kMaskedLoads || b.cols % kLanes<T> == 0 ? b.cols : b.cols / kWidth * kWidth;
  }
  if (borrowed_cols_ == b.cols) return;
  packed_ = Pooled<T>(depth_ * round_up(b.cols - borrowed_cols_, kLanes<T>));
  for (Index j = borrowed_cols_; j < b.cols; j += panel(j).cols) {
    const Matrix<const T> place = panel(j);
    const Matrix<T> target(const_cast<T*>(place.data), depth_, place.row_stride);
    (pairs_ ? pack_pairs<T> : pack<T>)(b.col_range(j, place.cols), target);
  }
}

template <typename T>
Matrix<const T> Panels<T>::panel(Index first_col) const {
  // A panel one vector wide is bound by its loads, so the last five vectors go as three and two.
  const Index left = source_.cols - first_col;
  const bool five = kMaskedLoads && ceil_div(left, kLanes<T>) == kVectors + 1;
  const Index width = std::min(five ? kWidth - kLanes<T> : kWidth, left);
  if (first_col < borrowed_cols_) return source_.col_range(first_col, width);
  return {packed_.data() + (first_col - borrowed_cols_) * depth_, depth_, width,
          round_up(width, kLanes<T>)};
}

template <typename T>
void Panels<T>::multiply(Matrix<const T> a, Matrix<T> c, Matrix<const T> start) const {
  if (a.cols == 0) return copy<T>(start, c);
  const Index max_depth = even_block(depth_, kMaxDepth), per_step = pairs_ ? 2 : 1;
  // A transposed `a` has a cache line for each step of depth, and those may all share a few sets.
  const Index step_bytes = std::abs(a.col_stride) * sizeof(T);
  const bool gather =
      a.col_stride != 1 && (pairs_ || (max_depth * step_bytes > kSmallBytes &&
                                       (c.cols > kWidth || step_bytes % 2048 == 0)));
  const Index strip_rows = strip_height(c.rows, depth_, c.cols <= kWidth && !pairs_, gather);
  const Index room = round_up(strip_rows, kLanes<T>) * (max_depth + 2 * kLanes<T>);
  const Pooled<T> copied = gather || pairs_ ? Pooled<T>(room) : Pooled<T>();
  for (Index k = 0; k < depth_; k += max_depth, start = c) {
    const Index depth = std::min(max_depth, depth_ - k), first = k * per_step;
    for (Index i = 0; i < c.rows; i += strip_rows) {
      const Index rows = std::min(strip_rows, c.rows - i);
      Matrix<const T> strip = a.block(i, first, rows, std::min(depth * per_step, a.cols - first));
      if (copied) strip = copy_strip<T>(strip, pairs_, copied.data());
      for (Index j = 0; j < c.cols;) {
        const Matrix<const T> b = panel(j).row_range(k, depth);
        multiply_strip<T>({strip, b, start.block(i, j, rows, b.cols), c.block(i, j, rows, b.cols)},
                          pairs_);
        j += b.cols;
      }
    }
  }
}

template class Panels<float>;
template class Panels<double>;

}  // namespace nextword::kernels
