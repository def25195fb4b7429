// The models that learn by rules of their own, without the tape: the RBM and the perceptron.
// Training changes the arrays that it is given, so those are never converted.
#include "bindings/common.h"
#include "nn/perceptron.h"
#include "nn/rbm.h"

namespace nextword::bindings {
namespace {

using Floats = Array<float>;

template <typename T>
kernels::Matrix<T> matrix_at(T* data, const py::array& array) {
  require(array.ndim() == 2, "a matrix has 2 dimensions, not ", array.ndim());
  return {data, array.shape(0), array.shape(1)};
}

template <typename T>
kernels::Matrix<const T> readable(const Array<T>& array) {
  return matrix_at(array.data(), array);
}

template <typename T>
kernels::Matrix<T> writable(Array<T>& array) {
  return matrix_at(array.mutable_data(), array);
}

std::span<float> writable_span(Floats& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

}  // namespace

void bind_tapeless(py::module_ module) {
  module.def(
      "train_rbm",
      [](Floats weights, Floats visible_bias, Floats hidden_bias, Floats chains,
         const std::optional<Floats>& mask, const Floats& data, const Array<Index>& order, Index k,
         bool persistent, float learning_rate, std::uint64_t seed, int threads,
         const OnProgress& on_progress) {
        const nn::Rbm<float> rbm{writable(weights), writable_span(visible_bias),
                                 writable_span(hidden_bias)};
        interruptible(on_progress, [&](Progress& progress) {
          nn::train_rbm(rbm, writable(chains), mask ? readable(*mask) : kernels::Input<float>(),
                        readable(data), as_span(order),
                        {k, persistent, learning_rate, seed, threads}, progress);
        });
      },
      "weights"_a.noconvert(), "visible_bias"_a.noconvert(), "hidden_bias"_a.noconvert(),
      "chains"_a.noconvert(), "mask"_a, "data"_a, "order"_a, py::kw_only(), "k"_a, "persistent"_a,
      "learning_rate"_a, "seed"_a, "threads"_a, "on_progress"_a);
  module.def(
      "pseudo_likelihood",
      [](const Floats& weights, const Floats& visible_bias, const Floats& hidden_bias,
         const Floats& data, int threads, const OnProgress& on_progress) {
        const nn::Rbm<const float> rbm{readable(weights), as_span(visible_bias),
                                       as_span(hidden_bias)};
        Buffer<double> results(readable(data).rows);
        interruptible(on_progress, [&](Progress& progress) {
          nn::pseudo_likelihood(rbm, readable(data), results.data(), threads, progress);
        });
        return to_array(std::move(results));
      },
      "weights"_a, "visible_bias"_a, "hidden_bias"_a, "data"_a, "threads"_a, "on_progress"_a);
  module.def(
      "train_perceptron",
      [](Array<double> units, const Array<double>& data, const Array<Index>& targets,
         const Array<Index>& order, int threads, const OnProgress& on_progress) {
        return interruptible(on_progress, [&](Progress& progress) {
          return nn::train_perceptron(writable(units), readable(data), as_span(targets),
                                      as_span(order), threads, progress);
        });
      },
      "units"_a.noconvert(), "data"_a, "targets"_a, "order"_a, "threads"_a, "on_progress"_a);
}

}  // namespace nextword::bindings
