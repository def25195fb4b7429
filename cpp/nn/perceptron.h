#pragma once

#include <span>

#include "base/progress.h"
#include "kernels/matrix.h"

namespace nextword::nn {

// Rosenblatt's rule (1958) on the rows of `data` that `order` names. Each row of `units` is one
// unit's weights and then its bias; unit u should fire for the examples whose target is u, and for
// no others. Returns the number of corrections.
Index train_perceptron(kernels::Matrix<double> units, kernels::Input<double> data,
                       std::span<const Index> targets, std::span<const Index> order, int threads,
                       Progress& progress);

}  // namespace nextword::nn
