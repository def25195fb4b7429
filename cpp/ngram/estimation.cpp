#include "ngram/estimation.h"

#include <algorithm>

#include "base/errors.h"
#include "ngram/dropping.h"
#include "ngram/logarithms.h"
#include "ngram/smoothing.h"

namespace nextword::ngram {
namespace {

using Smoother = Discounts (*)(const Order&);

Smoother find_smoother(std::string_view name) {
  if (name == "kneser-ney") return modified_kneser_ney;
  if (name == "original-kneser-ney") return original_kneser_ney;
  if (name == "witten-bell") return witten_bell;
  if (name == "good-turing") return good_turing;
  if (name == "laplace") return laplace;
  if (name == "mle") return maximum_likelihood;
  if (name == "stupid-backoff") return stupid_backoff;
  fail("there is no smoothing called ", name);
}

void check(const Settings& settings, Index vocabulary_size) {
  require(std::ssize(settings.prune) == settings.order && std::ranges::is_sorted(settings.prune),
          "prune needs a count for each order, and none may be below the one before");
  require(settings.kept_words > kBoundary && settings.kept_words <= vocabulary_size, "cannot keep ",
          settings.kept_words, " words of ", vocabulary_size);
  require(settings.add_k > 0, "add_k must be above 0");
  for (const int count : {1, 2, 3}) {
    const double discount = settings.fallback[count - 1];
    require(discount > 0 && discount <= count, "the fallback discount for a count of ", count,
            " must be above 0 and at most ", count, ", not ", discount);
  }
}

Buffer<bool> keep_words(const Alphabet& alphabet, Index kept_words) {
  Buffer<bool> keep(alphabet.size());
  for (Symbol s = 0; s < alphabet.size(); ++s) keep[s] = alphabet.word(s) < kept_words;
  return keep;
}

// An n-gram is kept if it is frequent enough, and its prefix and its suffix are kept.
Buffer<bool> keep_frequent(const Counts& ngrams, Index threshold, std::span<const bool> lower,
                           int threads) {
  Buffer<bool> keep(ngrams.size());
  parallel_families(ngrams.parents, threads, [&](Range parents, int) {
    for (Index parent = parents.begin; parent < parents.end; ++parent) {
      for (auto [i, end] = family(ngrams.parents, parent); i < end; ++i) {
        keep[i] = ngrams.counts[i] > threshold && lower[parent] && lower[ngrams.suffixes[i]];
      }
    }
  });
  return keep;
}

}  // namespace

// Each order is smoothed as soon as it is counted, so only two orders' counts are ever in memory.
Estimate estimate(std::span<const WordId> ids, Index vocabulary_size, const Settings& settings,
                  Progress& progress) {
  const Smoother smooth = find_smoother(settings.smoothing);
  const Alphabet alphabet(vocabulary_size);
  const int threads = settings.threads;
  Counter counter(ids, alphabet, settings.order, threads, progress);
  check(settings, vocabulary_size);
  const bool pruning = settings.prune.back() > 0 || settings.kept_words < vocabulary_size;

  Estimate result;
  Tables& tables = result.tables;
  std::vector<Buffer<bool>> keep;
  Buffer<Count> counts;
  Buffer<float> lower(1, 1.0f / settings.kept_words);
  Range opening;
  for (int n = 1; n <= settings.order; ++n) {
    Counts ngrams = n == 1 ? counter.unigrams() : counter.next(tables.back().symbols, counts);
    counts = {};
    if (pruning) {
      keep.push_back(n == 1 ? keep_words(alphabet, settings.kept_words)
                            : keep_frequent(ngrams, settings.prune[n - 1], keep.back(), threads));
    }
    Buffer<float> probabilities(ngrams.size());
    result.discounts.push_back(
        smooth({n, settings, ngrams, opening, pruning ? keep.back() : std::span<const bool>(),
                lower, probabilities, progress}));

    if (n == 1) {
      opening = {alphabet.boundary(), alphabet.boundary() + 1};
    } else {
      opening = {ngrams.parents[opening.begin].first_child,
                 ngrams.parents[opening.end].first_child};
      tables.back().log_probs = logarithms(std::move(lower), threads);
      tables.back().contexts = logarithms(std::move(ngrams.parents), threads);
    }
    tables.push_back({std::move(ngrams.symbols), {}, {}});
    counts = std::move(ngrams.counts);
    lower = std::move(probabilities);
  }
  tables.back().log_probs = logarithms(std::move(lower), threads);
  counts = {};
  if (pruning) tables = kept_ngrams(view(tables), keep, threads);
  return result;
}

}  // namespace nextword::ngram
