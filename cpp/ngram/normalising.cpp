#include "ngram/normalising.h"

#include <cmath>

#include "base/prefetch.h"
#include "ngram/links.h"

namespace nextword::ngram {

Families::Families(const Level& contexts, const Level& ngrams, std::span<const Node> suffixes,
                   Range parents)
    : first_(contexts.first_child(parents.begin)),
      own_(contexts.first_child(parents.end) - first_),
      lower_(own_.size()) {
  pipeline(
      0, std::ssize(own_), [&](Index i) { prefetch(&contexts.log_prob(suffixes[first_ + i])); },
      [&](Index i) {
        own_[i] = std::exp(ngrams.log_prob(first_ + i));
        lower_[i] = std::exp(contexts.log_prob(suffixes[first_ + i]));
      });
}

void normalise(Table& contexts, const Level& ngrams, std::span<const Node> suffixes, int threads,
               Progress& progress) {
  const Level level = view(contexts, 1);  // it is not searched
  parallel_families(level, threads, [&](Range parents, int) {
    const Families families(level, ngrams, suffixes, parents);
    for (auto [parent, end] = parents; parent < end; ++parent) {
      const double backoff = families.remainder(level.children(parent)).backoff();
      contexts.contexts[parent].backoff = std::log(static_cast<float>(backoff));
    }
    progress.advance(0);
  });
}

}  // namespace nextword::ngram
