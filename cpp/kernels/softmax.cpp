#include "kernels/softmax.h"

#include <functional>
#include <limits>

#include "base/parallel.h"
#include "kernels/functions.h"

namespace nextword::kernels {
namespace {

template <typename T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();

// The maximum in each lane. NaN is passed over here, and shows in the sum.
template <typename T>
[[gnu::always_inline]] inline Vector<T> lane_maxima(const T* x, Index size) {
  using V = Vector<T>;
  V top = broadcast(-kInfinity<T>);
  Index at = 0;
  for (; at + 4 * kLanes<T> <= size; at += 4 * kLanes<T>) {
    const auto next = [=](int i) { return load(x + at + i * kLanes<T>); };
    top = maximum(maximum(maximum(next(0), next(1)), maximum(next(2), next(3))), top);
  }
  for_lanes<T>(size - at, [&](Index j, int n) {
    const V next = load(x + at + j, n);
    top = maximum(n == kLanes<T> ? next : keep_first(next, n, -kInfinity<T>), top);
  });
  return top;
}

// Returns sum(exp(x - shift)) in each lane, and with kKeep writes the terms to y. Memory would idle
// during the arithmetic, so meanwhile it fetches what the next stages will use.
template <bool kKeep, typename T>
[[gnu::always_inline]] inline Vector<T> sum_exponentials(const T* x, Index size, T shift, T* y,
                                                         const T* next_x) {
  Vector<T> sum{};
  for_lanes<T>(size, [&](Index j, int n) {
    const Vector<T> term = exp(load(x + j, n) - shift);
    sum += n == kLanes<T> ? term : keep_first(term, n, T{0});
    __builtin_prefetch(next_x + j);
    kKeep ? store(y + j, term, n) : __builtin_prefetch(y + j);
  });
  return sum;
}

// The same by halves, which keeps long rows accurate.
template <bool kKeep, typename T>
Vector<T> sum_pairwise(const T* x, Index size, T shift, T* y, const T* next_x) {
  if (size <= 128 * kLanes<T>) return sum_exponentials<kKeep>(x, size, shift, y, next_x);
  const Index half = round_up(size / 2, kLanes<T>);
  const Vector<T> first = sum_pairwise<kKeep>(x, half, shift, y, next_x);
  return first + sum_pairwise<kKeep>(x + half, size - half, shift, y + half, next_x + half);
}

template <typename T>
[[gnu::always_inline]] inline void scale_row(T* y, Index size, T factor) {
  for_aligned_lanes(y, size, [=](Index j, int n) { store(y + j, load(y + j, n) * factor, n); });
}

// A few rows go through each stage together: a stage waits on the one before it, and short rows
// have too little work to fill that wait. A row's figures stand in its lane of a vector.
template <typename T>
struct Rows {
  using V = Vector<T>;

  Rows(Input<T> all, Index first)
      : x(all.row_range(first, std::min(most(all.cols), all.rows - first))) {
    V tops[kLanes<T>];
    for (Index i = 0; i < x.rows; ++i) tops[i] = lane_maxima(x.row(i), x.cols);
    shifts = reduce_each(tops, x.rows, [](V a, V b) { return maximum(a, b); });
  }

  static Index most(Index cols) {
    return std::clamp<Index>(128 * kLanes<T> / (cols + 1), 1, kLanes<T>);
  }

  // As SciPy's log_softmax does, so that beside an infinite logit the others have -inf, not NaN.
  void drop_infinite_shifts() { shifts = maximum(shifts, -shifts) < kInfinity<T> ? shifts : V{}; }

  // `y` holds the results' rows, or has no data.
  template <bool kKeep>
  Vector<T> sums(Matrix<T> y) const {
    V totals[kLanes<T>];
    const auto with = [&](const auto& sum) {
      const Matrix<const T> in = x;  // a copy, which stores cannot change
      for (Index i = 0; i < in.rows; ++i) {
        T* const out = y.data != nullptr ? y.row(i) : const_cast<T*>(in.row(i));
        totals[i] = sum(in.row(i), in.cols, shifts[i], out, in.row(i + in.rows));
      }
    };
    x.cols < 8 * kLanes<T> ? with([](auto... row) { return sum_exponentials<kKeep>(row...); })
                           : with(sum_pairwise<kKeep, T>);
    return reduce_each(totals, x.rows, std::plus());
  }

  Matrix<const T> x;
  V shifts;
};

// Calls body(first row, rows) for all of x.
template <typename T, typename Body>
void for_rows(Matrix<const T> x, int threads, const Body& body) {
  parallel_for(x.rows, softmax_grain(x.cols), threads, [&](Index begin, Index end) {
    for (Index first = begin; first < end;) {
      Rows<T> rows(x.row_range(0, end), first);
      body(first, rows);
      first += rows.x.rows;
    }
  });
}

}  // namespace

template <typename T>
void softmax(Input<T> x, Matrix<T> y, int threads) {
  for_rows(x, threads, [&](Index first, Rows<T>& rows) {
    const Vector<T> factors = 1 / rows.template sums<true>(y.row_range(first, rows.x.rows));
    for (Index i = 0; i < rows.x.rows; ++i) scale_row(y.row(first + i), x.cols, factors[i]);
  });
}

template <typename T>
void log_softmax(Input<T> x, Matrix<T> y, int threads) {
  for_rows(x, threads, [&](Index first, Rows<T>& rows) {
    rows.drop_infinite_shifts();
    const Vector<T> log_sums = log(rows.template sums<false>(y.row_range(first, rows.x.rows)));
    for (Index i = 0; i < rows.x.rows; ++i) {
      const T *row = rows.x.row(i), shift = rows.shifts[i], log_sum = log_sums[i];
      T* out = y.row(first + i);
      for_aligned_lanes(out, x.cols, [=](Index j, int n) {
        store(out + j, load(row + j, n) - shift - log_sum, n);
      });
    }
  });
}

template <typename T, typename Id>
void cross_entropy_rows(Input<T> logits, Matrix<const Id> targets, Matrix<T> losses,
                        Input<T> scales, Matrix<T> gradient, int threads) {
  for_rows(logits, threads, [&](Index first, Rows<T>& rows) {
    const Index count = rows.x.rows;
    if (gradient.data == nullptr) rows.drop_infinite_shifts();
    T chosen[kLanes<T>];
    for (Index i = 0; i < count; ++i) chosen[i] = rows.x(i, targets(first + i, 0)) - rows.shifts[i];
    const Vector<T> sums = gradient.data == nullptr
                               ? rows.template sums<false>({})
                               : rows.template sums<true>(gradient.row_range(first, count));
    if (losses.data != nullptr) {
      const Vector<T> log_sums = log(sums);
      for (Index i = 0; i < count; ++i) losses(first + i, 0) = log_sums[i] - chosen[i];
    }
    for (Index i = 0; gradient.data != nullptr && i < count; ++i) {
      T& own = gradient(first + i, targets(first + i, 0));
      const T scale = scales(first + i, 0), slope = scale * (own / sums[i] - 1);
      scale_row(gradient.row(first + i), logits.cols, scale / sums[i]);
      own = slope;
    }
  });
}

template <typename T>
void cross_entropy(Input<T> logits, std::span<const std::int32_t> targets, T* losses,
                   Matrix<T> gradient, T scale, int threads) {
  require(std::ssize(targets) == logits.rows, targets.size(), " targets for ", logits.rows,
          " rows of logits");
  for (const std::int32_t target : targets) check_target(target, logits.cols);
  cross_entropy_rows<T, std::int32_t>(logits, {targets.data(), logits.rows, 1},
                                      {losses, logits.rows, 1},
                                      repeated_row(&scale, logits.rows, 1), gradient, threads);
}

template void softmax(Input<float>, Matrix<float>, int);
template void softmax(Input<double>, Matrix<double>, int);
template void log_softmax(Input<float>, Matrix<float>, int);
template void log_softmax(Input<double>, Matrix<double>, int);
template void cross_entropy(Input<float>, std::span<const std::int32_t>, float*, Matrix<float>,
                            float, int);
template void cross_entropy_rows(Input<float>, Input<std::int64_t>, Matrix<float>, Input<float>,
                                 Matrix<float>, int);
template void cross_entropy_rows(Input<double>, Input<std::int64_t>, Matrix<double>, Input<double>,
                                 Matrix<double>, int);

}  // namespace nextword::kernels
