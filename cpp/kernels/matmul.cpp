#include "kernels/matmul.h"

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/copy.h"
#include "kernels/lanes.h"
#include "kernels/panels.h"

namespace nextword::kernels {
namespace {

// A side this short would leave most of a vector empty, or cost more to pack than to multiply.
constexpr Index kThin = 4;

// kRows x kCols dot products, with vectors running along the depth.
template <typename T, int kRows, int kCols>
void dot_tile(Input<T> a, Input<T> bt, Matrix<T> c, Input<T> start) {
  Vector<T> sums[kRows][kCols] = {};
  for_lanes<T>(a.cols, [&](Index k, int n) {
    Vector<T> right[kCols];
#pragma GCC unroll 4
    for (int j = 0; j < kCols; ++j) right[j] = load(bt.row(j) + k, n);
#pragma GCC unroll 4
    for (int i = 0; i < kRows; ++i) {
      const Vector<T> left = load(a.row(i) + k, n);
#pragma GCC unroll 4
      for (int j = 0; j < kCols; ++j) sums[i][j] += left * right[j];
    }
  });
#pragma GCC unroll 4
  for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < kCols; ++j)
      c(i, j) = sum_lanes(sums[i][j]) + (start.data ? start(i, j) : 0);
  }
}

// For an `a` with contiguous rows and a `b` of few columns.
template <typename T>
void multiply_thin(Input<T> a, Input<T> b, Matrix<T> c, Input<T> start) {
  Matrix<const T> bt = b.transposed();
  Pooled<T> contiguous;
  if (bt.col_stride != 1) {
    contiguous = Pooled<T>(bt.rows * bt.cols);
    copy<T>(bt, {contiguous.data(), bt.rows, bt.cols});
    bt = {contiguous.data(), bt.rows, bt.cols};
  }
  constexpr int kCols = simd::kRegisters / 8;
  const auto rows = [&]<int kRows>(Index i) {
    const auto tile = [&]<int kWidth>(Index j) {
      dot_tile<T, kRows, kWidth>(a.row_range(i, kRows), bt.row_range(j, kWidth),
                                 c.block(i, j, kRows, kWidth), start.block(i, j, kRows, kWidth));
    };
    Index j = 0;
    for (; j + kCols <= c.cols; j += kCols) tile.template operator()<kCols>(j);
    for (; j + 2 <= c.cols; j += 2) tile.template operator()<2>(j);
    if (j < c.cols) tile.template operator()<1>(j);
  };
  Index i = 0;
  for (; i + 4 <= c.rows; i += 4) rows.template operator()<4>(i);
  for (; i < c.rows; ++i) rows.template operator()<1>(i);
}

// c += a * b for a few rows of each, in the micro-kernel's order of multiply-adds.
template <typename T, int kRows, int kDepth>
void add_scaled_rows(Input<T> a, Input<T> b, Matrix<T> c) {
  Vector<T> left[kRows][kDepth];
  for (int i = 0; i < kRows; ++i) {
    for (int k = 0; k < kDepth; ++k) left[i][k] = broadcast(a(i, k));
  }
  for_aligned_lanes(b.data, c.cols, [&](Index j, int n) {
    Vector<T> right[kDepth];
#pragma GCC unroll 8
    for (int k = 0; k < kDepth; ++k) right[k] = load(b.row(k) + j, n);
#pragma GCC unroll 4
    for (int i = 0; i < kRows; ++i) {
      Vector<T> sum = load(c.row(i) + j, n);
#pragma GCC unroll 8
      for (int k = 0; k < kDepth; ++k) sum += left[i][k] * right[k];
      store(c.row(i) + j, sum, n);
    }
  });
}

// A few rows use b once, so they take it in its own order, as prefetchers expect.
template <typename T, int kRows = kThin>
void multiply_streaming(Input<T> a, Input<T> b, Matrix<T> c, Input<T> start) {
  if constexpr (kRows > 1) {
    if (c.rows < kRows) return multiply_streaming<T, kRows - 1>(a, b, c, start);
  }
  // The sums stay out of c, where threads would share cache lines, and line up with b's vectors.
  const Index pitch = round_up(c.cols, kLanes<T>) + kLanes<T>;
  const Pooled<T> storage(kRows * pitch);
  const Index lead = reinterpret_cast<std::uintptr_t>(b.data) % simd::kBytes / sizeof(T);
  const Matrix<T> sums(storage.data() + lead, kRows, c.cols, pitch);
  copy<T>(start, sums);
  constexpr int kDepth = kRows <= 2 ? 8 : 4;
  Index k = 0;
  for (; k + kDepth <= a.cols; k += kDepth) {
    add_scaled_rows<T, kRows, kDepth>(a.col_range(k, kDepth), b.row_range(k, kDepth), sums);
  }
  for (; k < a.cols; ++k) {
    add_scaled_rows<T, kRows, 1>(a.col_range(k, 1), b.row_range(k, 1), sums);
  }
  copy<T>(sums, c);
}

template <typename T>
void multiply_blocks(Input<T> a, Input<T> b, Matrix<T> c, Input<T> start, Precision precision);

// Copies a strided `a` into rows once, which spares gathering it again for each block of b.
template <typename T>
void multiply_copying_a(Input<T> a, Input<T> b, Matrix<T> c, Input<T> start) {
  constexpr Index kMaxRows = 2048;
  const Index height = even_block(a.rows, kMaxRows), depth = even_block(a.cols, kMaxDepth);
  const Index pitch = odd_pitch<T>(depth);
  const Pooled<T> storage(height * pitch);
  for (Index i = 0; i < c.rows; i += height) {
    const Matrix<T> part = c.row_range(i, std::min(height, c.rows - i));
    for (Index k = 0; k < a.cols; k += depth) {
      const Matrix<T> block(storage.data(), part.rows, std::min(depth, a.cols - k), pitch);
      copy<T>(a.block(i, k, block.rows, block.cols), block);
      multiply_blocks<T>(block, b.row_range(k, block.cols), part,
                         k == 0 ? start.row_range(i, part.rows) : part, Precision::kFull);
    }
  }
}

// Takes b a block at a time, each small enough to stay in cache while all of a goes by.
template <typename T>
void multiply_blocks(Input<T> a, Input<T> b, Matrix<T> c, Input<T> start, Precision precision) {
  constexpr Index kWidth = Panels<T>::kWidth;
  if (precision == Precision::kFull && c.rows <= kThin && b.col_stride == 1 &&
      c.cols > 2 * kWidth) {
    return multiply_streaming<T>(a, b, c, start);
  }
  const Index packed = packing(precision), depth = even_block(a.cols, packed * kMaxDepth, packed);
  // Few rows spend much of their time packing, when the block's source needs room in cache too.
  const Index budget = cache_budget_bytes() / (c.rows <= 128 && a.col_stride == 1 ? 4 : 1);
  const Index most_cols = budget / (depth / packed * sizeof(T)) / kWidth * kWidth;
  const Index width = even_block(c.cols, std::max(most_cols, kWidth), kWidth);
  if (packed == 1 && a.col_stride != 1 && c.cols > width)
    return multiply_copying_a<T>(a, b, c, start);
  for (Index j = 0; j < c.cols; j += width) {
    const Matrix<T> part = c.col_range(j, std::min(width, c.cols - j));
    for (Index k = 0; k < a.cols; k += depth) {
      const Index steps = std::min(depth, a.cols - k);
      Panels<T>(b.block(k, j, steps, part.cols), c.rows, precision)
          .multiply(a.col_range(k, steps), part, k == 0 ? start.col_range(j, part.cols) : part);
    }
  }
}

enum class Method { kBlocks, kBlocksTransposed, kDots, kDotsTransposed };

// Chosen for the whole product, so that the threads' parts agree. With a row-major b of more than
// kThin columns it is always kBlocks, which is what keeps rows independent.
template <typename T>
Method method_for(Input<T> a, Input<T> b, Precision precision) {
  if (precision != Precision::kFull) return Method::kBlocks;
  const Index rows = a.rows, depth = a.cols, cols = b.cols;
  const bool deep = depth >= 16 * kLanes<T>, b_by_columns = b.row_stride == 1 && b.col_stride != 1;
  // Over a great depth, dot products beat half-empty vectors, and transposing b for a few rows.
  const bool thin_cols = cols <= (deep && b_by_columns ? 2 * kThin : kThin) && depth > kThin;
  const bool thin_rows = rows <= (deep && a.col_stride == 1 ? 4 * kThin : kThin);
  if (thin_cols && a.col_stride == 1) return Method::kDots;
  if (thin_rows && b_by_columns) return Method::kDotsTransposed;
  const bool full_vectors = round_up(rows, kLanes<T>) * cols <= rows * round_up(cols, kLanes<T>);
  const bool cheaper_to_turn_c = b_by_columns && full_vectors && 2 * rows <= depth;
  return a.row_stride == 1 && (thin_cols || cheaper_to_turn_c) ? Method::kBlocksTransposed
                                                               : Method::kBlocks;
}

template <typename T>
void multiply(Method method, Input<T> a, Input<T> b, Matrix<T> c, Input<T> start,
              Precision precision) {
  switch (method) {
    case Method::kBlocks:
      return multiply_blocks<T>(a, b, c, start, precision);
    case Method::kDots:
      return multiply_thin<T>(a, b, c, start);
    case Method::kDotsTransposed:
      return multiply_thin<T>(b.transposed(), a.transposed(), c.transposed(), start.transposed());
    case Method::kBlocksTransposed:
      const Pooled<T> storage(c.rows * c.cols);
      const Matrix<T> ct(storage.data(), c.cols, c.rows);
      if (start.data != nullptr) copy<T>(start.transposed(), ct);
      multiply_blocks<T>(b.transposed(), a.transposed(), ct, start.data ? ct : Matrix<T>(),
                         precision);
      return copy<T>(ct.transposed(), c);
  }
}

// How many ways to cut the columns, the rest going to the rows. Every worker packs its own
// columns of b, which costs about as much as multiplying kPackingRows rows by them.
Index column_parts(Index rows, Index vectors, Index workers) {
  constexpr Index kPackingRows = 16, kReadingVectors = 1;
  const auto cost = [&](Index parts) {
    return (ceil_div(rows, workers / parts) + kPackingRows) *
           (ceil_div(vectors, parts) + kReadingVectors);
  };
  Index best = 1;
  for (Index parts = 2; parts <= std::min(workers, vectors); ++parts) {
    if (cost(parts) < cost(best)) best = parts;
  }
  return best;
}

}  // namespace

template <typename T>
void matmul(Input<T> a, Input<T> b, Matrix<T> c, int threads, Input<T> start, Precision precision) {
  require(a.cols == b.rows, "cannot multiply ", a.rows, " x ", a.cols, " by ", b.rows, " x ",
          b.cols);
  require(c.rows == a.rows && c.cols == b.cols && c.col_stride == 1, "the product is ", a.rows,
          " x ", b.cols, ", but its place is ", c.rows, " x ", c.cols);
  if (c.rows == 0 || c.cols == 0) return;
  if (a.cols == 0) return copy<T>(start, c);

  const Method method = method_for<T>(a, b, precision);
  const Index work = product_work(c.rows, c.cols, a.cols);
  const Index workers = std::clamp<Index>(work / kProductGrain, 1, worker_count(threads));
  const Index vectors = ceil_div(c.cols, kLanes<T>);
  const Index across = column_parts(c.rows, vectors, workers), down = workers / across;
  parallel_for(across * down, 1, threads, [&](Index begin, Index end) {
    for (Index part = begin; part < end; ++part) {
      const Index y = part / across, x = part % across;
      const Index i = c.rows * y / down, rows = c.rows * (y + 1) / down - i;
      const Index j = vectors * x / across * kLanes<T>;
      const Index cols = std::min(vectors * (x + 1) / across * kLanes<T>, c.cols) - j;
      multiply<T>(method, a.row_range(i, rows), b.col_range(j, cols), c.block(i, j, rows, cols),
                  start.block(i, j, rows, cols), precision);
    }
  });
}

template void matmul(Input<float>, Input<float>, Matrix<float>, int, Input<float>, Precision);
template void matmul(Input<double>, Input<double>, Matrix<double>, int, Input<double>, Precision);

}  // namespace nextword::kernels
