#include "kernels/on_arrays.h"

#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/pool.h"
#include "kernels/copy.h"
#include "kernels/matmul.h"
#include "kernels/softmax.h"
#include "kernels/top_k.h"

namespace nextword::kernels {
namespace {

using Offsets = Walk::Offsets;

// The lines of `x` along `axis`. The other arrays have that axis too, lack it, or are one number.
template <typename T, typename... Others>
void add_lines(Walk& walk, const Strided<T>& x, int axis, const Others&... others) {
  for (int a = 0; a < x.rank(); ++a) {
    [[maybe_unused]] const auto stride = [&](const auto& other) -> Index {
      return other.rank() == 0 ? 0 : other.stride(a - (a > axis && other.rank() < x.rank()));
    };
    if (a != axis) walk.add_axis(x.shape[a], {x.stride(a), stride(others)...});
  }
}

// A run of lines, as the rows of a matrix.
template <typename T>
Matrix<T> lines_of(const Strided<T>& x, int axis, Index first, Index count, Index step) {
  return {x.data + first, count, x.shape[axis], step, x.shape[axis] == 1 ? 1 : x.stride(axis)};
}

// Calls kernel(first row, x, y) on blocks with contiguous rows. Rows that are not so pass through
// a block that stays in cache. `y` may have no data.
template <typename T, typename Kernel>
void with_contiguous_rows(Matrix<const T> x, Matrix<T> y, const Kernel& kernel) {
  if (x.col_stride == 1 && y.col_stride == 1) return kernel(0, x, y);
  constexpr Index kBlockBytes = 256 << 10, kLine = 64 / sizeof(T);
  const Index pitch = odd_pitch<T>(x.cols);
  const Index fitting = kBlockBytes / (pitch * sizeof(T)) / kLine * kLine;
  const Index height = std::min(x.rows, std::clamp(fitting, kLine, 8 * kLine));
  const Pooled<T> storage(height * pitch);
  for (Index i = 0; i < x.rows; i += height) {
    const Matrix<T> block(storage.data(), std::min(height, x.rows - i), x.cols, pitch);
    const Matrix<const T> source = x.row_range(i, block.rows);
    const Matrix<T> target = y.row_range(i, block.rows);
    if (x.col_stride != 1) copy<T>(source, block);
    kernel(i, x.col_stride == 1 ? source : block, y.col_stride == 1 ? target : block);
    for (Index j = 0; y.col_stride != 1 && j < y.cols; j += kLine) {  // in the target's order
      const Index cols = std::min(kLine, y.cols - j);
      copy<T>(block.col_range(j, cols), target.col_range(j, cols));
    }
  }
}

template <typename T>
void map_lines(void (*kernel)(Input<T>, Matrix<T>, int), Strided<const T> x, int axis, Strided<T> y,
               int threads) {
  if (x.shape[axis] == 0) return;
  Walk walk;
  add_lines(walk, x, axis, y);
  walk.for_runs(softmax_grain(x.shape[axis]), threads,
                [&](const Offsets& first, Index count, const Offsets& step) {
                  with_contiguous_rows(
                      lines_of(x, axis, first[0], count, step[0]),
                      lines_of(y, axis, first[1], count, step[1]),
                      [&](Index, Input<T> in, Matrix<T> out) { kernel(in, out, 1); });
                });
}

// Done before any result is written.
void check_targets(Strided<const std::int64_t> targets, Index classes) {
  Walk walk;
  add_lines(walk, targets, targets.rank());
  walk.for_runs(1, 1, [&](const Offsets& first, Index count, const Offsets& step) {
    for (Index i = 0; i < count; ++i) check_target(targets.data[first[0] + i * step[0]], classes);
  });
}

// The last two axes. `has_rows` and `has_cols` say which of them the array has.
template <typename T>
Matrix<T> last_matrix(const Strided<T>& x, bool has_rows, bool has_cols) {
  Matrix<T> matrix(x.data, 1, 1);
  if (const int axis = x.rank() - 1; has_cols && x.shape[axis] != 1) {
    matrix.cols = x.shape[axis], matrix.col_stride = x.stride(axis);
  }
  if (const int axis = x.rank() - 1 - has_cols; has_rows && x.shape[axis] != 1) {
    matrix.rows = x.shape[axis], matrix.row_stride = x.stride(axis);
  }
  return matrix;
}

template <typename T>
void multiply(Matrix<const T> a, Matrix<const T> b, Matrix<T> c, int threads) {
  if (c.col_stride == 1) return matmul<T>(a, b, c, threads);
  matmul<T>(b.transposed(), a.transposed(), c.transposed(), threads);
}

}  // namespace

template <typename T>
void OnArrays<T>::matmul(In a, In b, Out c, int threads) {
  if (std::ranges::count(c.shape, 0) > 0) return;
  const bool has_rows = a.rank() > 1, has_cols = b.rank() > 1;
  const Matrix<const T> left = last_matrix(a, has_rows, true),
                        right = last_matrix(b, true, has_cols);
  const Matrix<T> product = last_matrix(c, has_rows, has_cols);
  const int batch_rank = c.rank() - has_rows - has_cols;
  if (batch_rank == 0) return multiply(left, right, product, threads);

  Walk walk;
  for (int axis = 0; axis < batch_rank; ++axis) {
    const auto broadcast = [&](const In& x) -> Index {
      const int own = axis - batch_rank + x.rank() - 2;
      return own < 0 || x.shape[own] == 1 ? 0 : x.stride(own);
    };
    walk.add_axis(c.shape[axis], {c.stride(axis), broadcast(a), broadcast(b)});
  }
  // Threads share out the products if those are small or many, and otherwise each product.
  const Index work = product_work(product.rows, product.cols, left.cols);
  const bool many = work < 2 * kProductGrain || walk.positions() >= 4 * worker_count(threads);
  walk.for_runs(
      ceil_div(kProductGrain, work + 1), many ? threads : 1,
      [&](const Offsets& first, Index count, const Offsets& step) {
        Matrix<const T> x = left, y = right;
        Matrix<T> z = product;
        z.data += first[0], x.data += first[1], y.data += first[2];
        if (z.rows == 1 && z.col_stride == 1) z.row_stride = step[0], x.row_stride = step[1];
        if (step[2] == 0 && step[1] == x.rows * x.row_stride && step[0] == z.rows * z.row_stride) {
          z.rows = x.rows *= std::exchange(count, 1);  // the stack is one tall matrix
        }
        for (; count > 0; --count, z.data += step[0], x.data += step[1], y.data += step[2]) {
          multiply(x, y, z, many ? 1 : threads);
        }
      });
}

template <typename T>
void OnArrays<T>::activate(Activation f, In x, Out y, int threads) {
  Walk walk;
  add_lines(walk, x, x.rank(), y);
  walk.for_runs(kActivationGrain, threads,
                [&](const Offsets& first, Index count, const Offsets& step) {
                  const T* source = x.data + first[0];
                  T* target = y.data + first[1];
                  if (step[0] == 1 && step[1] == 1)
                    return kernels::activate(f, source, target, count, 1);
                  constexpr Index kBlock = 1024;
                  alignas(64) T block[kBlock];
                  for (Index at = 0; at < count; at += kBlock) {
                    const Index size = std::min(kBlock, count - at);
                    copy<T>({source + at * step[0], 1, size, 0, step[0]}, {block, 1, size});
                    kernels::activate(f, block, block, size, 1);
                    copy<T>({block, 1, size}, {target + at * step[1], 1, size, 0, step[1]});
                  }
                });
}

template <typename T>
void OnArrays<T>::softmax(In x, int axis, Out y, int threads) {
  map_lines<T>(kernels::softmax<T>, x, axis, y, threads);
}

template <typename T>
void OnArrays<T>::log_softmax(In x, int axis, Out y, int threads) {
  map_lines<T>(kernels::log_softmax<T>, x, axis, y, threads);
}

template <typename T>
void OnArrays<T>::cross_entropy(In logits, int axis, Targets targets, Out losses, int threads) {
  check_targets(targets, logits.shape[axis]);
  Walk walk;
  add_lines(walk, logits, axis, targets, losses);
  walk.for_runs(softmax_grain(logits.shape[axis]), threads,
                [&](const Offsets& first, Index count, const Offsets& step) {
                  const Matrix<const std::int64_t> ids(targets.data + first[1], count, 1, step[1]);
                  const Matrix<T> results(losses.data + first[2], count, 1, step[2]);
                  with_contiguous_rows<T>(lines_of(logits, axis, first[0], count, step[0]), {},
                                          [&](Index i, Input<T> x, Matrix<T>) {
                                            cross_entropy_rows<T>(x, ids.row_range(i, x.rows),
                                                                  results.row_range(i, x.rows), {},
                                                                  {}, 1);
                                          });
                });
}

template <typename T>
void OnArrays<T>::cross_entropy_backward(In logits, int axis, Targets targets, In d_losses,
                                         Out d_logits, int threads) {
  check_targets(targets, logits.shape[axis]);
  Walk walk;
  add_lines(walk, logits, axis, targets, d_losses, d_logits);
  walk.for_runs(softmax_grain(logits.shape[axis]), threads,
                [&](const Offsets& first, Index count, const Offsets& step) {
                  const Matrix<const std::int64_t> ids(targets.data + first[1], count, 1, step[1]);
                  const Matrix<const T> scales(d_losses.data + first[2], count, 1, step[2]);
                  with_contiguous_rows(lines_of(logits, axis, first[0], count, step[0]),
                                       lines_of(d_logits, axis, first[3], count, step[3]),
                                       [&](Index i, Input<T> x, Matrix<T> dx) {
                                         cross_entropy_rows<T>(x, ids.row_range(i, x.rows), {},
                                                               scales.row_range(i, x.rows), dx, 1);
                                       });
                });
}

template <typename T>
void OnArrays<T>::top_k(In x, int axis, Out values, Strided<std::int64_t> indices, int threads) {
  if (values.shape[axis] == 0) return;
  Walk walk;
  add_lines(walk, x, axis, values, indices);
  walk.for_runs(top_k_grain(x.shape[axis], values.shape[axis]), threads,
                [&](const Offsets& first, Index count, const Offsets& step) {
                  const Matrix<T> best = lines_of(values, axis, first[1], count, step[1]);
                  const Matrix<std::int64_t> places =
                      lines_of(indices, axis, first[2], count, step[2]);
                  with_contiguous_rows<T>(lines_of(x, axis, first[0], count, step[0]), {},
                                          [&](Index i, Input<T> rows, Matrix<T>) {
                                            kernels::top_k<T>(rows, best.row_range(i, rows.rows),
                                                              places.row_range(i, rows.rows), 1);
                                          });
                });
}

template struct OnArrays<float>;
template struct OnArrays<double>;

}  // namespace nextword::kernels
