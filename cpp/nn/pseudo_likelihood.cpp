#include <numeric>

#include "base/parallel.h"
#include "base/pool.h"
#include "kernels/activation.h"
#include "kernels/lanes.h"
#include "kernels/matmul.h"
#include "nn/rbm.h"

namespace nextword::nn {

using namespace kernels;

// With the free energy F(v) = -b v - sum(softplus(c + v W)), and v' as v with unit i flipped,
// log P(v[i] | the rest) = -softplus(F(v) - F(v')).
void pseudo_likelihood(const Rbm<const float>& rbm, Input<float> data, double* results, int threads,
                       Progress& progress) {
  rbm.check(data);
  const Index visible = rbm.weights.rows, hidden = rbm.weights.cols;
  const auto softplus = [](const Pooled<float>& x, const Pooled<float>& y) {
    activate(Activation::kSoftplus, x.data(), y.data(), x.size(), 1);
  };
  parallel_tasks(data.rows, threads, [&](Index row, int) {
    const Pooled<float> input(hidden), terms(hidden), flipped(hidden), gaps(visible);
    matmul<float>(data.row_range(row, 1), rbm.weights, {input.data(), 1, hidden}, 1,
                  repeated_row(rbm.hidden_bias.data(), 1, hidden));
    softplus(input, terms);
    for (Index i = 0; i < visible; ++i) {
      const float change = 1 - 2 * data(row, i);
      const float* const weights = rbm.weights.row(i);
      for (Index j = 0; j < hidden; ++j) flipped[j] = input[j] + change * weights[j];
      softplus(flipped, flipped);
      Vector<float> sum{};
      for_lanes<float>(hidden, [&](Index j, int n) {
        sum += load(flipped.data() + j, n) - load(terms.data() + j, n);
      });
      gaps[i] = change * rbm.visible_bias[i] + sum_lanes(sum);
    }
    softplus(gaps, gaps);
    results[row] = -std::accumulate(gaps.data(), gaps.data() + visible, 0.0);
    progress.advance(1);
  });
}

}  // namespace nextword::nn
