#include "ngram/estimation.h"

#include <algorithm>
#include <mutex>

#include "base/errors.h"
#include "ngram/parts/divided.h"
#include "ngram/parts/whole.h"
#include "ngram/smoothing.h"

namespace nextword::ngram {
namespace {

// Which counts a smoother works on. Adjusted ones are Kneser-Ney's.
enum class Counting { kPlain, kAdjusted };

struct Smoother {
  Discounts (*smooth)(const Order&);
  Counting counting = Counting::kPlain;
};

Smoother find_smoother(std::string_view name) {
  if (name == "kneser-ney") return {modified_kneser_ney, Counting::kAdjusted};
  if (name == "original-kneser-ney") return {original_kneser_ney, Counting::kAdjusted};
  if (name == "witten-bell") return {witten_bell};
  if (name == "good-turing") return {good_turing};
  if (name == "laplace") return {laplace};
  if (name == "mle") return {maximum_likelihood};
  if (name == "stupid-backoff") return {stupid_backoff};
  fail("there is no smoothing called ", name);
}

void check(const Settings& settings, Index vocabulary_size) {
  require(settings.order >= 1 && settings.order <= kMaxOrder, "the order is ", settings.order,
          "; it must be from 1 to ", kMaxOrder);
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

// An n-gram is kept if it is frequent enough, and its prefix and its last word are kept. Then its
// suffix is kept too, since that is as frequent, and its threshold is no higher.
Buffer<bool> keep_frequent(const Part& part, Index threshold, std::span<const bool> words,
                           int threads) {
  const Counts& ngrams = part.ngrams;
  Buffer<bool> keep(ngrams.size());
  parallel_families(ngrams.parents, threads, [&](Range parents, int) {
    for (Index parent = parents.begin; parent < parents.end; ++parent) {
      for (auto [i, end] = family(ngrams.parents, parent); i < end; ++i) {
        keep[i] =
            ngrams.counts[i] > threshold && part.kept_parents[parent] && words[ngrams.symbols[i]];
      }
    }
  });
  return keep;
}

// Each order is smoothed as soon as it is counted, so only two orders' counts are ever held.
Estimate estimate(Parts&& parts, const Alphabet& alphabet, const Settings& settings,
                  Progress& progress) {
  const Smoother smoother = find_smoother(settings.smoothing);
  const int threads = settings.threads;
  const bool pruning = settings.prune.back() > 0 || settings.kept_words < alphabet.size();
  const Buffer<bool> words = pruning ? keep_words(alphabet, settings.kept_words) : Buffer<bool>();
  const float uniform[] = {1.0f / settings.kept_words};

  std::vector<Discounts> discounts(settings.order);
  std::mutex mutex;
  for (int n = 1; n <= settings.order; ++n) {
    const bool adjusted = smoother.counting == Counting::kAdjusted && n < settings.order;
    const auto counts_of = [&](const Counts& ngrams) -> std::span<const Count> {
      return adjusted ? ngrams.continuations : ngrams.counts;
    };
    const CountsOfCounts counts_of_counts = parts.count(
        n, [&](const Counts& ngrams) { return count_counts(counts_of(ngrams), threads); });
    parts.smooth(n, [&](const Part& part) {
      Smoothed result{Buffer<float>(part.ngrams.size()), {}};
      if (pruning) {
        result.keep = n == 1 ? Buffer<bool>(std::span(words))
                             : keep_frequent(part, settings.prune[n - 1], words, threads);
      }
      Discounts used = smoother.smooth(
          {n, settings, part.ngrams, counts_of(part.ngrams), counts_of_counts, part.opening,
           result.keep, n == 1 ? uniform : part.lower, result.probabilities, progress});
      const std::scoped_lock lock(mutex);
      discounts[n - 1] = std::move(used);  // they are the same in every part
      return result;
    });
  }
  return {parts.join(), std::move(discounts)};
}

}  // namespace

Estimate estimate(std::span<const WordId> ids, Index vocabulary_size, const Settings& settings,
                  const Workspace& workspace, const Ranks& ranks, Progress& progress) {
  const Alphabet alphabet(vocabulary_size);
  check(settings, vocabulary_size);
  const Job job{ids, alphabet, settings.order, settings.threads, progress};
  if (ranks.size == 1 && Whole::fits(job, workspace.memory)) {
    return estimate(Whole(job), alphabet, settings, progress);
  }
  return estimate(Divided(job, workspace, ranks), alphabet, settings, progress);
}

}  // namespace nextword::ngram
