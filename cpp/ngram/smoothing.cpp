#include "ngram/smoothing.h"

#include <mutex>

namespace nextword::ngram {

CountsOfCounts count_counts(std::span<const Count> counts, int threads) {
  CountsOfCounts totals{};
  std::mutex mutex;
  parallel_for(std::ssize(counts), 1 << 16, threads, [&](Index begin, Index end) {
    // Comparing with each r vectorises; a histogram would wait on its own stores.
    std::array<Count, std::tuple_size_v<CountsOfCounts>> n{};
    for (Index i = begin; i < end; ++i) {
      for (Count r = 0; r < n.size(); ++r) n[r] += counts[i] == r;
    }
    const std::scoped_lock lock(mutex);
    for (Count r = 0; r < n.size(); ++r) totals[r] += n[r];
  });
  return totals;
}

}  // namespace nextword::ngram
