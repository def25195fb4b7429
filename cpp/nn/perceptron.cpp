#include "nn/perceptron.h"

#include <atomic>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/lanes.h"
#include "kernels/matmul.h"

namespace nextword::nn {
namespace {

using namespace kernels;

// Returns whether the unit was wrong; an example on the boundary counts as wrong.
bool correct(double* weights, const double* x, Index size, double sign) {
  Vector<double> sum{};
  for_lanes<double>(size, [&](Index i, int n) { sum += load(weights + i, n) * load(x + i, n); });
  if (sign * (sum_lanes(sum) + weights[size]) > 0) return false;
  for (Index i = 0; i < size; ++i) weights[i] += sign * x[i];
  weights[size] += sign;
  return true;
}

}  // namespace

Index train_perceptron(Matrix<double> units, Input<double> data, std::span<const Index> targets,
                       std::span<const Index> order, int threads, Progress& progress) {
  require(units.cols == data.cols + 1, "the examples have ", data.cols, " values, not ",
          units.cols - 1);
  require(std::ssize(targets) == data.rows, "there are ", data.rows, " examples and ",
          targets.size(), " targets");
  for (const Index row : order) {
    require(row >= 0 && row < data.rows, "there is no example ", row, " among ", data.rows);
  }
  // The units learn independently. All of them see a block of examples while it is in cache.
  const Index block = ceil_div(kProductGrain / 8, units.cols);
  std::atomic<Index> corrections = 0;
  for (Index first = 0; first < std::ssize(order); first += block) {
    const auto rows = order.subspan(first, std::min(block, std::ssize(order) - first));
    parallel_for(units.rows, block / std::ssize(rows), threads, [&](Index begin, Index end) {
      Index count = 0;
      for (const Index row : rows) {
        for (Index u = begin; u < end; ++u) {
          count += correct(units.row(u), data.row(row), data.cols, targets[row] == u ? 1 : -1);
        }
      }
      corrections += count;
    });
    progress.advance(std::ssize(rows));
  }
  return corrections;
}

}  // namespace nextword::nn
