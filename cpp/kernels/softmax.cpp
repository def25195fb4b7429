#include "kernels/softmax.h"

#include <cmath>
#include <limits>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/functions.h"

namespace nextword::kernels {
namespace {

constexpr Index kGrain = 1 << 13;

template <typename T>
T row_maximum(const T* x, Index size) {
  using V = Vector<T>;
  constexpr T kLowest = -std::numeric_limits<T>::infinity();
  V top = broadcast(kLowest), other = top;  // two, to hide the comparison's latency
  for_lanes<T>(size, [&](Index j, int n) {
    top = maximum(n == kLanes<T> ? load(x + j) : keep_first(load(x + j, n), n, kLowest), top);
    std::swap(top, other);
  });
  return reduce(maximum(top, other), maximum<V>);
}

// Returns sum(exp(x - shift)), and keeps the terms in `terms` unless that is null.
template <typename T>
T sum_exponentials(const T* x, Index size, T shift, T* terms) {
  constexpr Index kBlock = 4096;  // summing by blocks keeps long rows accurate
  double total = 0;
  for (Index at = 0; at < size; at += kBlock) {
    Vector<T> sum{};
    for_lanes<T>(std::min(kBlock, size - at), [&](Index j, int n) {
      const Vector<T> term = exp(load(x + at + j, n) - shift);
      if (terms != nullptr) store(terms + at + j, term, n);
      sum += n == kLanes<T> ? term : keep_first(term, n, T{0});
    });
    total += sum_lanes(sum);
  }
  return static_cast<T>(total);
}

template <typename T>
void scale_row(T* y, Index size, T factor) {
  for_lanes<T>(size, [=](Index j, int n) { store(y + j, load(y + j, n) * factor, n); });
}

template <typename T, typename Body>
void for_rows(Matrix<const T> x, int threads, const Body& body) {
  parallel_for(x.rows, ceil_div(kGrain, x.cols + 64), threads, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) body(i, x.row(i), row_maximum(x.row(i), x.cols));
  });
}

}  // namespace

template <typename T>
void softmax(Input<T> x, Matrix<T> y, int threads) {
  for_rows(x, threads, [&](Index i, const T* row, T top) {
    scale_row(y.row(i), x.cols, 1 / sum_exponentials(row, x.cols, top, y.row(i)));
  });
}

template <typename T>
void log_softmax(Input<T> x, Matrix<T> y, int threads) {
  for_rows(x, threads, [&](Index i, const T* row, T top) {
    if (!std::isfinite(top)) top = 0;
    const T log_sum = std::log(sum_exponentials<T>(row, x.cols, top, nullptr));
    T* out = y.row(i);
    for_lanes<T>(x.cols,
                 [=](Index j, int n) { store(out + j, load(row + j, n) - top - log_sum, n); });
  });
}

template <typename T>
void cross_entropy(Input<T> logits, std::span<const std::int32_t> targets, T* losses,
                   Matrix<T> gradient, T scale, int threads) {
  require(std::ssize(targets) == logits.rows, targets.size(), " targets for ", logits.rows,
          " rows of logits");
  for (const std::int32_t target : targets) {
    require(target >= 0 && target < logits.cols, "target ", target, " is outside ", logits.cols,
            " classes");
  }
  for_rows(logits, threads, [&](Index i, const T* row, T top) {
    const T chosen = row[targets[i]] - top;
    T* slopes = gradient.data == nullptr ? nullptr : gradient.row(i);
    const T sum = sum_exponentials(row, logits.cols, top, slopes);
    losses[i] = std::log(sum) - chosen;
    if (slopes == nullptr) return;
    const T own = slopes[targets[i]];
    scale_row(slopes, logits.cols, scale / sum);
    slopes[targets[i]] = scale * (own / sum - 1);
  });
}

template void softmax(Input<float>, Matrix<float>, int);
template void softmax(Input<double>, Matrix<double>, int);
template void log_softmax(Input<float>, Matrix<float>, int);
template void log_softmax(Input<double>, Matrix<double>, int);
template void cross_entropy(Input<float>, std::span<const std::int32_t>, float*, Matrix<float>,
                            float, int);
template void cross_entropy(Input<double>, std::span<const std::int32_t>, double*, Matrix<double>,
                            double, int);

}  // namespace nextword::kernels
