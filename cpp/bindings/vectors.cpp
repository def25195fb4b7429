#include "bindings/common.h"
#include "vectors/replica.h"
#include "vectors/trainer.h"

namespace nextword::bindings {
namespace {

using vectors::Replica;
using vectors::Subwords;
using vectors::Trainer;
using Words = std::vector<std::string>;

void bind_subwords(py::module_& module) {
  py::class_<Subwords>(module, "Subwords")
      .def(py::init([](Index shortest, Index longest, const Words& words,
                       const Array<Index>& counts, Index limit) {
             return without_gil(
                 [&] { return Subwords(shortest, longest, words, as_span(counts), limit); });
           }),
           "shortest"_a, "longest"_a, "words"_a, "counts"_a, "limit"_a)
      .def_static(
          "from_arrays",
          [](Index shortest, Index longest, const py::bytes& spellings,
             const Array<Index>& offsets) {
            return Subwords(shortest, longest, spellings, as_span(offsets));
          },
          "shortest"_a, "longest"_a, "spellings"_a, "offsets"_a)
      .def_property_readonly("shortest", &Subwords::shortest)
      .def_property_readonly("longest", &Subwords::longest)
      .def("__len__", [](const Subwords& self) { return self.table().size(); })
      .def("spellings",
           [](const Subwords& self) {
             return py::bytes(self.table().bytes().data(), self.table().bytes().size());
           })
      .def("offsets",
           [](const Subwords& self) { return view_array(self.table().offsets(), py::cast(&self)); })
      .def(
          "rows_in",
          [](const Subwords& self, const std::string& word) {
            return to_array(self.rows_of({&word, 1}).rows);
          },
          "word"_a)
      .def(
          "rows_of",
          [](const Subwords& self, const Subwords& other) {
            return to_array(without_gil([&] { return self.rows_of(other); }));
          },
          "other"_a);
}

void bind_replica(py::module_& module) {
  py::class_<Replica>(module, "Replica")
      .def("agreed",
           [](const Replica& self) {
             const vectors::Matrix& rows = self.agreed();
             return Array<float>({rows.rows(), rows.stride()}, rows[0], py::cast(&self));
           })
      .def(
          "changed",
          [](const Replica& self, std::size_t rows) {
            std::vector<std::int32_t> flags(rows);
            self.find_changed(flags);
            return to_array(std::move(flags));
          },
          "rows"_a)
      .def(
          "changes",
          [](const Replica& self, const Array<WordId>& rows, const Array<float>& stiff) {
            Array<float> changes(rows.size() * self.change_size());
            self.take_changes(as_span(rows), as_span(stiff),
                              std::span(changes.mutable_data(), changes.size()));
            return changes;
          },
          "rows"_a, "stiff"_a)
      .def(
          "agree",
          [](Replica& self, const Array<WordId>& rows, const Array<float>& stiff,
             const Array<float>& sums, const Array<float>& scores, float rate) {
            self.agree(as_span(rows), as_span(stiff), as_span(sums), as_span(scores), rate);
          },
          "rows"_a, "stiff"_a, "sums"_a, "scores"_a, "rate"_a);
}

void bind_trainer(py::module_& module) {
  py::class_<Trainer> trainer(module, "Trainer");
  trainer
      .def(py::init([](const Array<Index>& counts, const Array<WordId>& rows, const Words& words,
                       const std::optional<const Subwords*>& subwords, bool cbow, bool hierarchical,
                       Index dim, Index window, Index negative, double negative_exponent,
                       double sample, double learning_rate, Index epochs, bool deterministic,
                       std::uint64_t seed, int threads) {
             const vectors::Settings settings{
                 cbow,          hierarchical, subwords.has_value(), dim,
                 window,        negative,     negative_exponent,    sample,
                 learning_rate, epochs,       deterministic,        seed,
                 threads};
             return without_gil([&] {
               auto parts = subwords ? (*subwords)->rows_of(words) : vectors::SubwordRows();
               return std::make_unique<Trainer>(settings, as_span(counts), as_span(rows),
                                                std::move(parts));
             });
           }),
           "counts"_a, "rows"_a, py::kw_only(), "words"_a, "subwords"_a, "cbow"_a, "hierarchical"_a,
           "dim"_a, "window"_a, "negative"_a, "negative_exponent"_a, "sample"_a, "learning_rate"_a,
           "epochs"_a, "deterministic"_a, "seed"_a, "threads"_a)
      .def(
          "freeze", [](Trainer& self, const Array<WordId>& words) { self.freeze(as_span(words)); },
          "words"_a)
      .def(
          "train_epoch",
          [](Trainer& self, const Array<WordId>& ids, Index epoch, const OnProgress& on_progress,
             Index rank, Index legs, Index first_leg,
             const std::optional<py::typing::Callable<void(float)>>& after_leg) {
            const auto after_each = [&](float rate) {
              const py::gil_scoped_acquire gil;
              if (after_leg) (*after_leg)(rate);
            };
            interruptible(on_progress, [&](Progress& p) {
              self.train_epoch(as_span(ids), epoch, rank, {legs, first_leg, after_each}, p);
            });
          },
          "ids"_a, "epoch"_a, "on_progress"_a, py::kw_only(), "rank"_a = 0, "legs"_a = 1,
          "first_leg"_a = 0, "after_leg"_a = py::none())
      .def(
          "tables",
          [](Trainer& self) {
            std::vector<Array<float>> views;
            for (vectors::Matrix* table : without_gil([&] { return self.tables(); })) {
              const std::vector<py::ssize_t> shape{table->rows(), table->stride()};
              views.emplace_back(shape, (*table)[0], py::cast(&self));
            }
            return views;
          },
          "Writable views of the padded rows, which last until `finish`.")
      .def("row_counts",
           [](const Trainer& self) {
             std::vector<Array<Index>> views;
             for (const auto counts : self.row_counts()) {
               views.push_back(view_array(counts, py::cast(&self)));
             }
             return views;
           })
      .def(
          "replica",
          [](Trainer& self, Index table, int ranks, int threads) {
            return Replica(*self.tables().at(table), ranks, threads);
          },
          "table"_a, "ranks"_a, "threads"_a, py::keep_alive<0, 1>())
      .def_property(
          "loss_sums",
          [](const Trainer& self) {
            const vectors::Loss loss = self.loss();
            return std::tuple(loss.sum, loss.predictions, loss.scores);
          },
          [](Trainer& self, std::tuple<double, Index, Index> sums) {
            const auto [sum, predictions, scores] = sums;
            self.set_loss({sum, predictions, scores});
          })
      .def_property_readonly("loss", [](const Trainer& self) { return self.loss().mean(); })
      .def_property_readonly("untrained_loss",
                             [](const Trainer& self) { return self.loss().mean_untrained(); })
      .def("largest_input", &Trainer::largest_input, py::call_guard<py::gil_scoped_release>())
      .def(
          "finish",
          [](Trainer& self) {
            std::vector<Array<float>> tables;
            for (vectors::Matrix& table : without_gil([&] { return self.finish(); })) {
              const std::vector<py::ssize_t> shape{table.rows(), table.dim()};
              tables.push_back(to_array(without_gil([&] { return table.release(); }), shape));
            }
            return tables;
          },
          "Gives up the input, the output and the subword vectors.");
  for (const auto& [name, table] : {std::pair("set_inputs", Trainer::kInputs),
                                    {"set_outputs", Trainer::kOutputs},
                                    {"set_subwords", Trainer::kSubwords}}) {
    trainer.def(
        name,
        [which = table](Trainer& self, const Array<WordId>& rows, const Array<float>& values) {
          without_gil([&] { self.set_rows(which, as_span(rows), as_span(values)); });
        },
        "rows"_a, "vectors"_a);
  }
}

}  // namespace

void bind_vectors(py::module_ module) {
  bind_subwords(module);
  bind_replica(module);
  bind_trainer(module);
  module.attr("NO_ROW") = vectors::kNoRow;
}

}  // namespace nextword::bindings
