#include "base/errors.h"
#include "kernels/recurrence.h"
#include "nn/ops.h"

namespace nextword::nn {
namespace {

using Recurrence = kernels::Recurrence<float>;
using Gradients = kernels::RecurrenceGradients<float>;

// A run's arguments, and what its backward pass needs from its forward one.
struct Run {
  // Checks the shapes, makes room, and returns the tensor for the hidden states.
  Tensor prepare(Index gate_count, bool has_cells) {
    if (inputs->rank() != 3 || weights->rank() != 2 || weights->cols() != inputs->cols() ||
        weights->cols() != gate_count * weights->rows()) {
      fail("the inputs must be (steps, batch, ", gate_count, " * units) and the weights (units, ",
           gate_count, " * units), not ", describe(inputs->shape()), " and ",
           describe(weights->shape()));
    }
    const Index steps = inputs->shape()[0], batch = inputs->shape()[1], units = weights->rows();
    for (const Tensor& first : {first_hidden, first_cell}) {
      if (first && first->shape() != Shape{batch, units}) {
        fail("a first state of shape ", describe(first->shape()), " where ",
             describe({batch, units}), " belongs");
      }
    }
    require(kinds.empty() || std::ssize(kinds) == steps * batch, kinds.size(), " step kinds for ",
            steps, " steps of ", batch, " sequences");
    const Tensor hidden = make_tensor({steps, batch, units});
    if (has_cells) cells = make_tensor(hidden->shape());
    gates = Pooled<float>(inputs->size());
    previous = Pooled<float>(hidden->size());
    arrays = {steps,
              batch,
              units,
              inputs->data(),
              weights->data(),
              kinds.empty() ? nullptr : kinds.data(),
              data_or_null(first_hidden),
              data_or_null(first_cell),
              gates.data(),
              previous.data(),
              hidden->data(),
              has_cells ? cells->data() : nullptr,
              context().precision,
              weights->packed_for(weights->matrix())};
    return hidden;
  }

  // Has kernel(gradients) fill in the arguments' gradients, and passes them on.
  template <typename Kernel>
  void backward(const float* d_hidden, const Kernel& kernel) const {
    const Index state = arrays.batch * arrays.units;
    std::pair<const Tensor&, Pooled<float>> d[] = {{inputs, Pooled<float>(inputs->size())},
                                                   {weights, Pooled<float>(weights->size())},
                                                   {first_hidden, Pooled<float>(state)},
                                                   {first_cell, Pooled<float>(state)}};
    kernel(Gradients{d_hidden, d_cells.data(), d[0].second.data(), d[1].second.data(),
                     d[2].second.data(), d[3].second.data()});
    for (auto& [argument, gradient] : d) {
      if (wants_gradient(argument)) argument->gradient.add(std::move(gradient));
    }
  }

  Tensor inputs, weights, first_hidden, first_cell;
  std::vector<std::uint8_t> kinds;
  Tensor cells{};
  Pooled<float> gates{}, previous{}, d_cells{};
  Recurrence arrays{};
};

}  // namespace

std::pair<Tensor, Tensor> lstm(const Tensor& inputs, const Tensor& weights,
                               const Tensor& first_hidden, const Tensor& first_cell,
                               std::span<const std::uint8_t> kinds) {
  const auto run = std::make_shared<Run>(
      Run{inputs, weights, first_hidden, first_cell, {kinds.begin(), kinds.end()}});
  const Tensor hidden = run->prepare(4, true);
  kernels::lstm_forward(run->arrays, context().threads);

  record(hidden, {inputs, weights, first_hidden, first_cell},
         [run](const Variable&, Pooled<float> dy) {
           run->backward(dy.data(), [&](const Gradients& d) {
             kernels::lstm_backward(run->arrays, d, context().threads);
           });
         });
  // The cells are a second result. They go on the tape after the first, and leave their gradient
  // for its backward pass.
  const Tensor cells = std::make_shared<Variable>(run->cells, hidden->shape());
  record(cells, {hidden},
         [run](const Variable&, Pooled<float> dy) { run->d_cells = std::move(dy); });
  return {hidden, cells};
}

Tensor elman(const Tensor& inputs, const Tensor& weights, const Tensor& first_hidden,
             std::span<const std::uint8_t> kinds, Activation f) {
  const auto run =
      std::make_shared<Run>(Run{inputs, weights, first_hidden, {}, {kinds.begin(), kinds.end()}});
  const Tensor hidden = run->prepare(1, false);
  kernels::elman_forward(run->arrays, f, context().threads);

  return record(hidden, {inputs, weights, first_hidden},
                [run, f](const Variable&, Pooled<float> dy) {
                  run->backward(dy.data(), [&](const Gradients& d) {
                    kernels::elman_backward(run->arrays, d, f, context().threads);
                  });
                });
}

}  // namespace nextword::nn
