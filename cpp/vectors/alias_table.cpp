#include "vectors/alias_table.h"

#include <numeric>

namespace nextword::vectors {

// Vose's construction: a word with less than a bucketful is topped up from one with more.
AliasTable::AliasTable(std::vector<double> weights) : buckets_(std::ssize(weights)) {
  const double bucketful = std::accumulate(weights.begin(), weights.end(), 0.0) / weights.size();
  std::vector<WordId> light, heavy;
  for (WordId word = 0; word < buckets_.size(); ++word) {
    weights[word] /= bucketful;
    (weights[word] < 1 ? light : heavy).push_back(word);
    buckets_[word] = {0, word};
  }
  while (!light.empty() && !heavy.empty()) {
    const WordId word = light.back(), donor = heavy.back();
    light.pop_back();
    buckets_[word] = {static_cast<std::uint32_t>(weights[word] * 0x1p32), donor};
    weights[donor] -= 1 - weights[word];
    if (weights[donor] < 1) {
      heavy.pop_back();
      light.push_back(donor);
    }
  }
}

}  // namespace nextword::vectors
