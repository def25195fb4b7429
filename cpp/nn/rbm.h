// The restricted Boltzmann machine: binary units v and h, with energy -v W h - b v - c h.
#pragma once

#include <cstdint>
#include <span>

#include "base/errors.h"
#include "base/progress.h"
#include "kernels/matrix.h"

namespace nextword::nn {

template <typename T>
struct Rbm {
  // Throws unless the three arrays suit each other and `data`.
  void check(kernels::Input<float> data) const {
    require(weights.rows > 0 && weights.cols > 0 && std::ssize(visible_bias) == weights.rows &&
                std::ssize(hidden_bias) == weights.cols,
            "weights of ", weights.rows, " x ", weights.cols, " cannot have ", visible_bias.size(),
            " visible and ", hidden_bias.size(), " hidden biases");
    require(data.cols == weights.rows, "the examples have ", data.cols, " values, not ",
            weights.rows);
  }

  kernels::Matrix<T> weights;  // visible x hidden
  std::span<T> visible_bias, hidden_bias;
};

struct RbmSettings {
  Index gibbs_steps;
  bool persistent;
  float learning_rate;
  std::uint64_t seed;
  int threads;
};

// Contrastive divergence (Hinton 2002) on the rows of `data` that `order` names. `chains` holds a
// hidden state for each example of a batch. If they are persistent (Tieleman 2008) they go on from
// where they stand; otherwise each batch starts them from its data. `mask`, unless it is empty,
// multiplies the weights after each step.
void train_rbm(const Rbm<float>& rbm, kernels::Matrix<float> chains, kernels::Input<float> mask,
               kernels::Input<float> data, std::span<const Index> order,
               const RbmSettings& settings, Progress& progress);

// For each binary row v, the sum over i of log P(v[i] | the rest of v) (Besag 1975).
void pseudo_likelihood(const Rbm<const float>& rbm, kernels::Input<float> data, double* results,
                       int threads, Progress& progress);

}  // namespace nextword::nn
