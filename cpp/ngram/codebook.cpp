#include "ngram/codebook.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <set>

#include "base/parallel.h"

namespace nextword::ngram {
namespace {

struct Cluster {
  bool is_exact() const { return mean == 0 || std::isinf(mean); }

  double mean, count;
};

// Under the least value of each.
using Clusters = std::map<float, Cluster>;

// Ward's method: joins the neighbours that add least to the squared error, until few are left.
void join_clusters(Clusters& clusters) {
  const auto join_with_next = [&](Clusters::iterator left) {
    const Cluster &a = left->second, &b = std::next(left)->second;
    const double gap = b.mean - a.mean, weight = a.count * b.count / (a.count + b.count);
    return std::pair(a.is_exact() || b.is_exact() ? HUGE_VAL : weight * gap * gap, left->first);
  };
  std::set<std::pair<double, float>> joins;
  const auto has_next = [&](Clusters::iterator i) { return std::next(i) != clusters.end(); };
  for (auto i = clusters.begin(); i != clusters.end() && has_next(i); ++i) {
    joins.insert(join_with_next(i));
  }
  while (clusters.size() > kCodes) {
    const auto left = clusters.find(joins.begin()->second), right = std::next(left);
    const auto first = left == clusters.begin() ? left : std::prev(left);
    for (auto i = first; i != std::next(right) && has_next(i); ++i) joins.erase(join_with_next(i));
    Cluster &a = left->second, b = right->second;
    a = {(a.mean * a.count + b.mean * b.count) / (a.count + b.count), a.count + b.count};
    clusters.erase(right);
    for (auto i = first; i != std::next(left) && has_next(i); ++i) joins.insert(join_with_next(i));
  }
}

}  // namespace

Codebook::Codebook(Index count, FunctionRef<float(Index)> value, int threads) : codes_(kBins) {
  std::vector<Index> totals(kBins, 0);
  std::mutex mutex;
  parallel_for(count, kBins, threads, [&](Index begin, Index end) {
    std::vector<Index> tallies(kBins, 0);
    for (Index i = begin; i < end; ++i) ++tallies[bin(value(i))];
    const std::scoped_lock lock(mutex);
    for (Index b = 0; b < kBins; ++b) totals[b] += tallies[b];
  });
  const auto middle = [](std::uint32_t b) { return std::bit_cast<float>(b << kShift); };
  Clusters clusters;
  for (std::uint32_t b = 0; b < kBins; ++b) {
    // By the root of their number, the few likely n-grams, which are used most, count for more.
    if (totals[b] > 0) clusters[middle(b)] = {middle(b), std::sqrt(totals[b])};
  }
  join_clusters(clusters);

  std::vector<float> starts;
  for (const auto& [least, cluster] : clusters) {
    starts.push_back(least);
    values_.push_back(static_cast<float>(cluster.mean));
  }
  values_.resize(kCodes, values_.empty() ? 0 : values_.back());
  for (std::uint32_t b = 0; b < kBins; ++b) {
    if (totals[b] > 0) codes_[b] = std::ranges::upper_bound(starts, middle(b)) - starts.begin() - 1;
  }
}

}  // namespace nextword::ngram
