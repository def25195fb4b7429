#include "bindings/ngram.h"

#include <numeric>

#include "base/errors.h"
#include "ngram/prediction.h"
#include "ngram/scoring.h"
#include "text/ids.h"
#include "text/split.h"
#include "text/vocabulary.h"

namespace nextword::bindings {
namespace {

// No conversion is made, since the level must point into the array that the dictionary keeps.
template <typename T>
std::span<const T> field(const py::dict& arrays, const char* name) {
  if (!arrays.contains(name)) return {};
  const py::object array = arrays[name];
  require(py::isinstance<Array<T>>(array), "the n-grams' ", name, " have the wrong type");
  const auto values = as_span(py::reinterpret_borrow<Array<T>>(array));
  require(reinterpret_cast<std::uintptr_t>(values.data()) % alignof(T) == 0, "the n-grams' ", name,
          " are not aligned");
  return values;
}

int bit_count(const py::dict& arrays, const char* name) {
  const py::object bits = arrays[name];
  require(py::isinstance<py::int_>(bits) && bits >= py::int_(0) && bits < py::int_(64),
          "the n-grams' ", name, " must be from 0 to 63");
  return bits.cast<int>();
}

std::vector<ngram::Level> to_levels(const LevelArrays& all) {
  std::vector<ngram::Level> levels;
  for (const py::handle item : all) {
    require(py::isinstance<py::dict>(item), "each order's arrays must be in a dictionary");
    const auto arrays = py::reinterpret_borrow<py::dict>(item);
    levels.push_back({field<std::uint32_t>(arrays, "symbols"), field<float>(arrays, "log_probs"),
                      field<std::uint32_t>(arrays, "contexts"), field<float>(arrays, "backoffs"),
                      field<Index>(arrays, "bases"), bit_count(arrays, "block_bits"),
                      bit_count(arrays, "code_bits")});
  }
  return levels;
}

// A state that knows its trie.
struct BoundState {
  Index serial;
  ngram::State state;
};

const ngram::State& state_of(const OwnedTrie& trie, const py::object& state) {
  if (py::isinstance<BoundState>(state)) {
    const auto& bound = state.cast<const BoundState&>();
    if (bound.serial == trie.serial()) return bound.state;
  }
  throw py::type_error("this state did not come from this model's start() or step()");
}

// As log_probs gives it for one line of ASCII, whose words need no rewriting.
double line_log_prob(const OwnedTrie& trie, const text::Vocabulary& vocabulary, const py::str& line,
                     bool verbatim) {
  require(vocabulary.size() == trie.alphabet().size(), "the vocabulary is not this model's");
  const std::string_view bytes = utf8(line);
  std::vector<WordId> ids;
  ids.reserve(bytes.size() / 2 + 2);
  text::split(
      bytes, verbatim ? text::kVerbatimSeparators : text::kPythonSeparators,
      [&](const text::StringTable::Key& word) { ids.push_back(vocabulary.marked_id(word)); },
      [] {});
  if (ids.empty() && !verbatim) return std::numeric_limits<double>::quiet_NaN();
  text::close_sentence(ids, 0);
  std::vector<float> log_probs(ids.size());
  score_sentences(trie, ids, log_probs);
  return std::accumulate(log_probs.begin(), log_probs.end(), 0.0);
}

void bind_trie(py::module_& module) {
  py::class_<BoundState>(module, "State", "Equal states give every continuation the same score.")
      .def("__hash__",
           [](const BoundState& self) {
             return self.state.node * ngram::kMaxOrder + self.state.length;
           })
      .def("__eq__",
           [](const BoundState& self, const py::object& other) {
             if (!py::isinstance<BoundState>(other)) return false;
             const auto& [serial, state] = other.cast<const BoundState&>();
             return serial == self.serial && state.length == self.state.length &&
                    state.node == self.state.node;
           })
      .def("__copy__", [](const BoundState& self) { return self; })
      .def(
          "__deepcopy__", [](const BoundState& self, const py::object&) { return self; }, "memo"_a);

  py::class_<OwnedTrie>(module, "Trie")
      .def(py::init<LevelArrays, int>(), "levels"_a, "threads"_a)
      .def(py::pickle([](const OwnedTrie& self) { return self.arrays(); },
                      [](const LevelArrays& all) { return std::make_unique<OwnedTrie>(all, 0); }))
      .def("levels", &OwnedTrie::arrays)
      .def("sizes",
           [](const OwnedTrie& self) {
             std::vector<Index> sizes;
             for (int n = 1; n <= self.order(); ++n) sizes.push_back(self.level(n).size());
             return sizes;
           })
      .def(
          "score",
          [](const OwnedTrie& self, const Array<WordId>& ids, int threads) {
            Array<float> log_probs(ids.size());
            const std::span<float> out(log_probs.mutable_data(), ids.size());
            interruptible({}, [&](Progress& p) { score(self, as_span(ids), out, {}, threads, p); });
            return log_probs;
          },
          "ids"_a, "threads"_a)
      .def("line_log_prob", &line_log_prob, "vocabulary"_a, "line"_a, "verbatim"_a)
      .def(
          "match_lengths",
          [](const OwnedTrie& self, const Array<WordId>& ids, int threads) {
            Buffer<float> log_probs(ids.size());
            Buffer<std::uint8_t> lengths(ids.size());
            interruptible({}, [&](Progress& p) {
              score(self, as_span(ids), log_probs, lengths, threads, p);
            });
            return to_array(std::move(lengths));
          },
          "ids"_a, "threads"_a, "For each token, the length of the longest n-gram that ends there.")
      .def("start",
           [](const OwnedTrie& self) { return BoundState{self.serial(), start_state(self)}; })
      .def(
          "advance",
          [](const OwnedTrie& self, const py::object& state, WordId word) {
            text::check_ids({&word, 1}, self.alphabet().size());
            BoundState after{self.serial(), {}};
            const float log_prob = advance(self, state_of(self, state), word, after.state).log_prob;
            return std::pair(log_prob, after);
          },
          "state"_a, "word"_a)
      .def(
          "read",
          [](const OwnedTrie& self, const py::object& state, const Array<WordId>& ids) {
            text::check_ids(as_span(ids), self.alphabet().size());
            BoundState after{self.serial(), state_of(self, state)};
            for (const WordId word : as_span(ids)) advance(self, after.state, word, after.state);
            return after;
          },
          "state"_a, "ids"_a)
      .def(
          "distribution",
          [](const OwnedTrie& self, const py::object& state) {
            const ngram::State& history = state_of(self, state);
            return to_array(without_gil([&] { return distribution(self, history); }));
          },
          "state"_a)
      .def(
          "top_k",
          [](const OwnedTrie& self, const py::object& state, Index k) {
            const ngram::State& history = state_of(self, state);
            return without_gil([&] { return top_k(self, history, k); });
          },
          "state"_a, "k"_a);
}

}  // namespace

OwnedTrie::OwnedTrie(LevelArrays arrays, int threads)
    : Trie(to_levels(arrays), threads), arrays_(std::move(arrays)) {
  static Index count = 0;  // guarded by the GIL
  serial_ = ++count;
}

LevelArrays to_arrays(ngram::Tables tables) {
  LevelArrays levels;
  for (ngram::Table& table : tables) {
    py::dict arrays("symbols"_a = to_array(std::move(table.symbols)),
                    "log_probs"_a = to_array(std::move(table.log_probs)),
                    "block_bits"_a = ngram::kOneBlock, "code_bits"_a = 0);
    if (!table.contexts.empty()) {
      const py::ssize_t size = table.contexts.size();
      const auto* words = reinterpret_cast<const std::uint32_t*>(table.contexts.data());
      using Contexts = Buffer<ngram::Context>;
      const py::capsule owner(new Contexts(std::move(table.contexts)),
                              [](void* p) { delete static_cast<Contexts*>(p); });
      arrays["contexts"] = Array<std::uint32_t>({size, py::ssize_t{2}}, words, owner);
      arrays["bases"] = to_array(std::vector<Index>{0});
    }
    levels.append(arrays);
  }
  return levels;
}

std::unique_ptr<OwnedTrie> to_trie(ngram::Tables tables, int threads) {
  return std::make_unique<OwnedTrie>(to_arrays(std::move(tables)), threads);
}

void bind_ngram(py::module_ module) {
  module.attr("MAX_ORDER") = ngram::kMaxOrder;
  bind_trie(module);
}

}  // namespace nextword::bindings
