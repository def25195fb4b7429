#include "vectors/subsampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.h"
#include "base/random.h"

namespace nextword::vectors {

Subsampler::Subsampler(std::span<const WordId> rows, std::span<const Index> counts, double sample)
    : entries_(std::ssize(rows)) {
  require(std::ssize(rows) > kBoundary, "rows must cover a vocabulary, but has ", rows.size());
  const double threshold = sample * std::accumulate(counts.begin(), counts.end(), 0.0);
  for (Index id = 0; id < entries_.size(); ++id) {
    const WordId row = rows[id];
    require(row >= kNoRow && row < std::ssize(counts), "row ", row, " is outside a matrix of ",
            counts.size());
    double chance = row == kNoRow ? 0 : 1;
    if (row != kNoRow && sample > 0) {
      // The formula of the original program and of gensim, which keeps more than the paper's.
      const double rarity = threshold / counts[row];
      chance = std::min(std::sqrt(rarity) + rarity, 1.0);
    }
    entries_[id] = {row, static_cast<std::uint32_t>(chance * 0x1p31)};
  }
  entries_[kBoundary] = {kLineEnd, 1u << 31};
}

void Subsampler::read(std::span<const WordId> ids, Index begin, Index end, Index window,
                      std::uint64_t key, Passage& passage) const {
  const auto row = [&](Index at) { return entries_[ids[at]].row; };
  const auto kept = [&](Index at) { return mix_bits(key + at) >> 33 < entries_[ids[at]].chance; };
  std::vector<WordId>& rows = passage.rows;
  const auto add_margin = [&](Index at, Index direction) {
    for (Index found = 0; found < window && at >= 0 && at < std::ssize(ids); at += direction) {
      if (ids[at] == kBoundary) break;
      if (!kept(at)) continue;
      rows.push_back(row(at));
      ++found;
    }
    rows.push_back(kLineEnd);
  };

  rows.resize(end - begin);
  Index size = 0;
  for (Index at = begin; at < end; ++at) {
    rows[size] = row(at);
    size += kept(at);
  }
  rows.resize(size);
  passage.begin = passage.end = 0;
  if (size == 0) return;

  add_margin(begin - 1, -1);
  std::reverse(rows.begin() + size, rows.end());
  std::rotate(rows.begin(), rows.begin() + size, rows.end());
  passage.end = std::ssize(rows);
  passage.begin = passage.end - size;
  add_margin(end, 1);
}

}  // namespace nextword::vectors
