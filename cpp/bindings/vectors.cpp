#include "bindings/common.h"
#include "vectors/trainer.h"

namespace nextword::bindings {
namespace {

using vectors::Trainer;

void bind_trainer(py::module_& module) {
  py::class_<Trainer>(module, "Trainer")
      .def(py::init([](const Array<Index>& counts, const Array<WordId>& rows, Index dim,
                       Index window, Index negative, double negative_exponent, double sample,
                       double learning_rate, Index epochs, std::uint64_t seed, int threads) {
             const vectors::Settings settings{dim,    window,        negative, negative_exponent,
                                              sample, learning_rate, epochs,   seed,
                                              threads};
             return without_gil([&] {
               return std::make_unique<Trainer>(settings, as_span(counts), as_span(rows));
             });
           }),
           "counts"_a, "rows"_a, py::kw_only(), "dim"_a, "window"_a, "negative"_a,
           "negative_exponent"_a, "sample"_a, "learning_rate"_a, "epochs"_a, "seed"_a, "threads"_a)
      .def(
          "set_rows",
          [](Trainer& self, const Array<WordId>& rows, const Array<float>& inputs,
             const Array<float>& outputs) {
            without_gil([&] { self.set_rows(as_span(rows), as_span(inputs), as_span(outputs)); });
          },
          "rows"_a, "inputs"_a, "outputs"_a)
      .def(
          "train_epoch",
          [](Trainer& self, const Array<WordId>& ids, Index epoch, const OnProgress& on_progress) {
            interruptible(on_progress,
                          [&](Progress& p) { self.train_epoch(as_span(ids), epoch, p); });
          },
          "ids"_a, "epoch"_a, "on_progress"_a)
      .def_property_readonly("loss", &Trainer::loss)
      .def("largest_input", &Trainer::largest_input, py::call_guard<py::gil_scoped_release>())
      .def(
          "finish",
          [](Trainer& self) {
            const std::vector<py::ssize_t> shape{self.rows(), self.dim()};
            auto [inputs, outputs] = without_gil([&] { return self.finish(); });
            return std::pair(to_array(std::move(inputs), shape),
                             to_array(std::move(outputs), shape));
          },
          "Gives up the input and the output vectors.");
}

}  // namespace

void bind_vectors(py::module_ module) {
  bind_trainer(module);
  module.attr("NO_ROW") = vectors::kNoRow;
}

}  // namespace nextword::bindings
