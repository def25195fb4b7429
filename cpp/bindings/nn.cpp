// The ops and the optimiser. The Tensor class is in tensor.cpp.
#include "base/errors.h"
#include "bindings/common.h"
#include "kernels/neural_cache.h"
#include "nn/ops.h"
#include "nn/optimizer.h"
#include "text/ids.h"

namespace nextword::bindings {

void bind_tensor(py::module_& module);

namespace {

using nn::Activation;
using nn::Tensor;
using Optional = std::optional<Tensor>;
using Ids = Array<std::int32_t>;
using Kinds = std::optional<Array<std::uint8_t>>;
using NoGil = py::call_guard<py::gil_scoped_release>;

// A tensor that must be there: pybind11 would pass None as a null pointer.
py::arg tensor(const char* name) { return py::arg(name).none(false); }

// `names` lists an enumeration's members in order.
template <typename Enum>
Enum named(std::string_view name, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, name);
  require(found != names.end(), "the core has nothing called '", name, "'");
  return static_cast<Enum>(found - names.begin());
}

Activation activation_named(std::string_view name) {
  return named<Activation>(name, {"linear", "step", "sigmoid", "tanh", "relu", "softplus", "exp"});
}

std::span<const std::uint8_t> span_of(const Kinds& kinds) {
  return kinds ? as_span(*kinds) : std::span<const std::uint8_t>();
}

void bind_layers(py::module_& module) {
  module.def(
      "dense",
      [](const Tensor& x, const Tensor& weights, const Optional& bias, const std::string& f,
         bool transposed) {
        return nn::dense(x, weights, bias.value_or(nullptr), activation_named(f), transposed);
      },
      tensor("x"), tensor("weights"), "bias"_a = py::none(), "activation"_a = "linear",
      "transposed"_a = false, NoGil());
  for (const auto& [name, op] :
       {std::pair("embedding", &nn::embedding), {"embedding_sum", &nn::embedding_sum}}) {
    module.def(
        name,
        [run = op](const Tensor& table, const Ids& ids) {
          nn::Shape shape(ids.shape(), ids.shape() + ids.ndim());
          return without_gil([&] { return run(table, as_span(ids), std::move(shape)); });
        },
        tensor("table"), "ids"_a);
  }
  module.def("packed", &nn::packed, tensor("weights"), "transposed"_a = false, NoGil());
  module.def("dropout", &nn::dropout, tensor("x"), "rate"_a, "seed"_a, "shared"_a = false, NoGil());
  module.def(
      "lstm",
      [](const Tensor& inputs, const Tensor& weights, const Optional& hidden, const Optional& cell,
         const Kinds& kinds) {
        return without_gil([&] {
          return nn::lstm(inputs, weights, hidden.value_or(nullptr), cell.value_or(nullptr),
                          span_of(kinds));
        });
      },
      tensor("inputs"), tensor("weights"), "hidden"_a = py::none(), "cell"_a = py::none(),
      "kinds"_a = py::none());
  module.def(
      "elman",
      [](const Tensor& inputs, const Tensor& weights, const Optional& hidden, const Kinds& kinds,
         const std::string& f) {
        return without_gil([&] {
          return nn::elman(inputs, weights, hidden.value_or(nullptr), span_of(kinds),
                           activation_named(f));
        });
      },
      tensor("inputs"), tensor("weights"), "hidden"_a = py::none(), "kinds"_a = py::none(),
      "activation"_a = "tanh");
  for (const auto& [name, op] : {std::pair("unfold", &nn::unfold),
                                 {"max_pool", &nn::max_pool},
                                 {"mean_pool", &nn::mean_pool}}) {
    module.def(
        name,
        [run = op](const Tensor& x, Index count, Index size, Index stride, Index dilation,
                   Index padding) { return run(x, {count, size, stride, dilation, padding}); },
        tensor("x"), "count"_a, "size"_a, "stride"_a = 1, "dilation"_a = 1, "padding"_a = 0,
        NoGil());
  }
  module.def(
      "convolve",
      [](const Tensor& x, const Tensor& filters, const Tensor& bias, const Ids& gaps) {
        return without_gil([&] { return nn::convolve(x, filters, bias, as_span(gaps)); });
      },
      tensor("x"), tensor("filters"), tensor("bias"), "gaps"_a);
  module.def(
      "activate",
      [](const Tensor& x, const std::string& f) { return nn::activate(x, activation_named(f)); },
      tensor("x"), "activation"_a, NoGil());
  module.def("concatenate", &nn::concatenate, "parts"_a, "axis"_a = 0, NoGil(),
             "Joins tensors along an axis.");
  module.def("softmax", &nn::softmax, tensor("x"), NoGil());
  module.def("log_softmax", &nn::log_softmax, tensor("x"), NoGil());
}

void bind_losses(py::module_& module) {
  module.def("squared_error", &nn::squared_error, tensor("x"), tensor("targets"), NoGil());
  module.def("absolute_error", &nn::absolute_error, tensor("x"), tensor("targets"), NoGil());
  module.def("binary_cross_entropy", &nn::binary_cross_entropy, tensor("logits"), tensor("targets"),
             NoGil());
  module.def(
      "cross_entropy",
      [](const Tensor& logits, const Ids& targets) {
        return without_gil([&] { return nn::cross_entropy(logits, as_span(targets)); });
      },
      tensor("logits"), "targets"_a);
  module.def(
      "output_loss",
      [](const Tensor& hidden, const Tensor& weights, const Tensor& bias, const Ids& targets,
         const Optional& outside) {
        auto [loss, log_probs] = without_gil([&] {
          return nn::output_loss(hidden, weights, bias, as_span(targets),
                                 outside.value_or(nullptr));
        });
        return std::pair(loss, log_probs);
      },
      tensor("hidden"), tensor("weights"), tensor("bias"), "targets"_a, "outside"_a = py::none(),
      "The mean loss, and each target's log probability.");
  module.def(
      "loss_within_classes",
      [](const Tensor& hidden, const Tensor& weights, const Tensor& bias, const Ids& targets,
         const Ids& bounds) {
        auto [loss, log_probs] = without_gil([&] {
          return nn::loss_within_classes(hidden, weights, bias, as_span(targets), as_span(bounds));
        });
        return std::pair(loss, log_probs);
      },
      tensor("hidden"), tensor("weights"), tensor("bias"), "targets"_a, "bounds"_a);
  module.def(
      "cache_probabilities",
      [](const Array<float>& vectors, const Ids& words, const Array<Index>& earliest,
         float sharpness) {
        require(vectors.ndim() == 2, "the vectors must be a matrix");
        Array<float> probabilities(earliest.size());
        float* const out = probabilities.mutable_data();
        without_gil([&] {
          kernels::cache_probabilities({vectors.data(), vectors.shape(0), vectors.shape(1)},
                                       as_span(words), as_span(earliest), sharpness, out,
                                       nn::context().threads);
        });
        return probabilities;
      },
      "vectors"_a, "words"_a, "earliest"_a, "sharpness"_a);
}

void bind_optimizer(py::module_& module) {
  py::class_<nn::Optimizer>(module, "Optimizer")
      .def(
          py::init([](std::vector<Tensor> parameters, std::vector<float> decays,
                      const std::string& name, float momentum, float memory, float epsilon,
                      float first_square, bool lazy, bool nesterov, bool keras_epsilon,
                      float max_total_norm, float max_norm, float max_value) {
            const auto rule =
                named<nn::Rule>(name, {"sgd", "adagrad", "rmsprop", "adam", "anchored"});
            return std::make_unique<nn::Optimizer>(
                std::move(parameters), std::move(decays),
                nn::OptimizerSettings{rule, momentum, memory, epsilon, first_square, lazy, nesterov,
                                      keras_epsilon, max_total_norm, max_norm, max_value});
          }),
          "parameters"_a, "decays"_a, "rule"_a, py::kw_only(), "momentum"_a = 0.0, "memory"_a = 0.0,
          "epsilon"_a = 0.0, "first_square"_a = 0.0, "lazy"_a = false, "nesterov"_a = false,
          "keras_epsilon"_a = false, "max_total_norm"_a = 0.0, "max_norm"_a = 0.0,
          "max_value"_a = 0.0)
      .def("step", &nn::Optimizer::step, "rate"_a, NoGil())
      .def(
          "moments",
          [](nn::Optimizer& self, Index i) {
            auto& slot = self.slots().at(i);
            const py::object owner = py::cast(&self);
            return std::tuple(Array<float>(slot.mean.size(), slot.mean.data(), owner),
                              Array<float>(slot.square.size(), slot.square.data(), owner),
                              Array<Index>(1, &slot.steps, owner));
          },
          "parameter"_a,
          "Writable views of a parameter's mean, its square and its count of steps.");
}

// What the ranks need to add up their gradients in place.
void bind_gradients(py::module_& module) {
  using Rows = Array<std::int32_t>;
  module.def(
      "gradient_rows",
      [](const nn::Variable& weight) -> std::optional<std::pair<Rows, Index>> {
        const nn::Gradient& gradient = weight.gradient;
        if (gradient.empty()) return {};
        return std::pair(Rows(gradient.rows().size(), gradient.rows().data()), gradient.width());
      },
      "weight"_a, "The rows that a gradient has and their width, which is 0 if it is dense.");
  module.def(
      "spread_gradient",
      [](nn::Variable& weight, const Rows& given, Index width) {
        const auto rows = as_span(given);
        nn::Gradient& gradient = weight.gradient;
        if (width == 0) {
          gradient.make_dense(weight.size());
        } else {
          require(width > 0 && std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end(),
                  "the rows must rise, and have a width");
          text::check_ids(rows, weight.size() / width);
          gradient.spread(rows, width);
        }
        return Array<float>(gradient.size(), gradient.values(), py::cast(&weight));
      },
      "weight"_a, "rows"_a, "width"_a,
      "Gives a gradient these rows, and returns a view of them that lasts until it changes.");
}

}  // namespace

void bind_nn(py::module_ module) {
  bind_tensor(module);
  bind_layers(module);
  bind_losses(module);
  bind_optimizer(module);
  bind_gradients(module);
  module.def(
      "swap_context",
      [](std::optional<int> threads, std::optional<bool> recording, std::optional<bool> bfloat16) {
        using enum kernels::Precision;
        require(bfloat16 != true || kernels::has_bfloat16(), "this CPU has no bfloat16 products");
        const nn::Context old = nn::context();
        const bool was_bfloat16 = old.precision == kBfloat16;
        nn::context() = {threads.value_or(old.threads), recording.value_or(old.recording),
                         bfloat16.value_or(was_bfloat16) ? kBfloat16 : kFull};
        return std::tuple(old.threads, old.recording, was_bfloat16);
      },
      "threads"_a, "recording"_a, "bfloat16"_a,
      "Changes this thread's settings, and returns the old ones.");
  module.def("has_bfloat16", &kernels::has_bfloat16);
  module.def("bfloat16_is_faster", &kernels::bfloat16_is_faster);
  module.def("release_memory", &release_blocks,
             "Frees the arrays that this thread keeps for reuse.");
}

}  // namespace nextword::bindings
