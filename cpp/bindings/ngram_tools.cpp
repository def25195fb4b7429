// Making models: from a text, and from other models. Also plain counts.
#include "base/errors.h"
#include "bindings/ngram.h"
#include "ngram/count_lines.h"
#include "ngram/counting.h"
#include "ngram/entropy_pruning.h"
#include "ngram/estimation.h"
#include "ngram/merging.h"
#include "ngram/quantising.h"

namespace nextword::bindings {
namespace {

using Numbers = Array<std::uint32_t>;

// `world` is a nextword.distributed.World.
ngram::Ranks ranks_of(py::handle world, int receivers) {
  const auto add_up = [world](std::span<Index> numbers) {
    const py::gil_scoped_acquire gil;
    world.attr("add_up")(Array<Index>(std::ssize(numbers), numbers.data(), py::none()));
  };
  const auto pass = [world](int places, std::span<const std::byte> sent,
                            std::span<std::byte> received) {
    const py::gil_scoped_acquire gil;
    world.attr("pass_round")(places, py::memoryview::from_memory(sent.data(), std::ssize(sent)),
                             py::memoryview::from_memory(received.data(), std::ssize(received)));
  };
  return {world.attr("rank").cast<int>(), world.attr("size").cast<int>(), receivers, add_up, pass};
}

auto estimate(const Array<WordId>& ids, Index vocabulary_size, int order, std::string smoothing,
              std::vector<Index> prune, Index kept_words, double add_k,
              std::array<double, 3> fallback, int threads, const Workspace& workspace,
              const py::object& world, int receivers, const OnProgress& on_progress) {
  const ngram::Settings settings{order, smoothing, prune, kept_words, add_k, fallback, threads};
  const ngram::Ranks ranks = ranks_of(world, receivers);
  ngram::Estimate result = interruptible(on_progress, [&](Progress& progress) {
    return ngram::estimate(as_span(ids), vocabulary_size, settings, workspace, ranks, progress);
  });
  std::vector<std::pair<std::vector<double>, bool>> discounts;
  for (const auto& [values, is_fallback] : result.discounts) {
    discounts.emplace_back(values, is_fallback);
  }
  return std::pair(to_arrays(std::move(result.tables)), discounts);
}

auto count(const Array<WordId>& ids, Index vocabulary_size, int order, int threads,
           const OnProgress& on_progress) {
  const ngram::Alphabet alphabet(vocabulary_size);
  std::vector<ngram::Counts> orders;
  std::vector<Buffer<ngram::Node>> families;
  interruptible(on_progress, [&](Progress& progress) {
    ngram::Counter counter(as_span(ids), alphabet, order, threads, progress);
    for (int n = 1; n <= order; ++n) {
      ngram::Counts ngrams =
          n == 1 ? counter.unigrams() : counter.next(orders.back().symbols, orders.back().counts);
      std::ranges::transform(ngrams.parents, families.emplace_back(ngrams.parents.size()).begin(),
                             &ngram::Context::first_child);
      orders.push_back({std::move(ngrams.symbols), std::move(ngrams.counts), {}, {}, {}});
    }
  });
  std::vector<std::tuple<Numbers, Numbers, Numbers>> arrays;
  for (int n = 0; n < order; ++n) {
    const py::ssize_t size = orders[n].size();
    arrays.emplace_back(to_array(std::move(families[n])),
                        to_array(std::move(orders[n].symbols), {size}),
                        to_array(std::move(orders[n].counts)));
  }
  return std::pair(Array<WordId>(vocabulary_size, alphabet.words().data()), arrays);
}

py::bytes count_lines(const text::Vocabulary& vocabulary, const Array<WordId>& ids,
                      const Numbers& counts, int threads) {
  return without_gil(
      [&] { return ngram::count_lines(vocabulary, as_span(ids), as_span(counts), threads); });
}

auto prune(const OwnedTrie& trie, double threshold, Index most, int threads,
           const OnProgress& on_progress) {
  const auto work = [&](Progress& progress) {
    return ngram::prune_by_entropy(trie, threshold, most, threads, progress);
  };
  return to_trie(interruptible(on_progress, work), threads);
}

auto merge(const std::vector<std::tuple<const OwnedTrie*, Array<WordId>, Array<double>>>& models,
           int threads, const OnProgress& on_progress) {
  std::vector<ngram::Ingredient> ingredients;
  for (const auto& [trie, ids, weights] : models) {
    require(trie != nullptr, "a model to merge is None");
    ingredients.push_back({trie, as_span(ids), as_span(weights)});
  }
  const auto work = [&](Progress& progress) {
    return ngram::merge(ingredients, threads, progress);
  };
  return to_trie(interruptible(on_progress, work), threads);
}

// The unigrams are few and much used, so they stay as they are.
auto quantise(const OwnedTrie& trie, int threads) {
  LevelArrays levels;
  levels.append(trie.arrays()[0]);
  for (int n = 2; n <= trie.order(); ++n) {
    ngram::QuantisedTable table = without_gil([&] { return ngram::quantise(trie, n, threads); });
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    py::dict arrays("symbols"_a = to_array(std::move(table.symbols)),
                    "log_probs"_a = to_array(std::move(table.log_probs)),
                    "block_bits"_a = table.block_bits, "code_bits"_a = ngram::kCodeBits);
    if (n < trie.order()) {
      arrays["contexts"] = to_array(std::move(table.contexts));
      arrays["backoffs"] = to_array(std::move(table.backoffs));
      arrays["bases"] = to_array(std::move(table.bases));
    }
    levels.append(arrays);
  }
  return std::make_unique<OwnedTrie>(levels, threads);
}

}  // namespace

void bind_ngram_tools(py::module_ module) {
  module.def("estimate", &estimate, "ids"_a, "vocabulary_size"_a, "order"_a, "smoothing"_a,
             "prune"_a, "kept_words"_a, "add_k"_a, "fallback"_a, "threads"_a, "workspace"_a,
             "world"_a, "receivers"_a, "on_progress"_a,
             "Returns the levels, and each order's discounts with whether they are fallbacks. Only "
             "the first `receivers` ranks get levels.");
  module.def("count", &count, "ids"_a, "vocabulary_size"_a, "order"_a, "threads"_a, "on_progress"_a,
             "Returns each symbol's id; and for each order, where the families of the order below "
             "start, the n-grams' last symbols and their counts.");
  module.def("count_lines", &count_lines, "vocabulary"_a, "ids"_a, "counts"_a, "threads"_a);
  module.def("prune", &prune, "trie"_a, "threshold"_a, "most"_a, "threads"_a, "on_progress"_a);
  module.def("merge", &merge, "models"_a, "threads"_a, "on_progress"_a);
  module.def("quantise", &quantise, "trie"_a, "threads"_a);
}

}  // namespace nextword::bindings
