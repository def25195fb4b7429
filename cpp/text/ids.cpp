#include "text/ids.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "text/vocabulary.h"

namespace nextword::text {

void check_ids(std::span<const WordId> ids, Index vocabulary_size) {
  std::uint32_t largest = 0;  // a negative id wraps round to a large one
  for (const WordId id : ids) largest = std::max(largest, static_cast<std::uint32_t>(id));
  require(ids.empty() || largest < vocabulary_size, "id ", static_cast<WordId>(largest),
          " is outside a vocabulary of ", vocabulary_size);
}

void check_offsets(std::span<const Index> offsets, Index size) {
  require(!offsets.empty() && offsets.front() == 0 && offsets.back() == size &&
              std::ranges::is_sorted(offsets),
          "the offsets must rise from 0 to ", size);
}

void map_ids(std::span<const WordId> ids, std::span<const WordId> mapping, std::span<WordId> mapped,
             int threads) {
  require(mapped.size() == ids.size(), "room for ", mapped.size(), " ids, not ", ids.size());
  parallel_for(std::ssize(ids), 1 << 15, threads, [&](Index begin, Index end) {
    check_ids(ids.subspan(begin, end - begin), std::ssize(mapping));
    for (Index i = begin; i < end; ++i) mapped[i] = mapping[ids[i]];
  });
}

Buffer<WordId> map_ids(std::span<const WordId> ids, std::span<const WordId> mapping, int threads) {
  Buffer<WordId> mapped(std::ssize(ids));
  map_ids(ids, mapping, mapped, threads);
  return mapped;
}

Buffer<Index> count_ids(std::span<const WordId> ids, Index vocabulary_size) {
  check_ids(ids, vocabulary_size);
  Buffer<Index> counts(vocabulary_size, 0);
  for (const WordId id : ids) ++counts[id];
  return counts;
}

Lines close_sentences(std::span<const WordId> ids, std::span<const Index> offsets) {
  check_offsets(offsets, std::ssize(ids));
  Lines lines;
  lines.ids.reserve(ids.size() + offsets.size());
  for (Index line = 0; line + 1 < std::ssize(offsets); ++line) {
    lines.ids.insert(lines.ids.end(), ids.begin() + offsets[line], ids.begin() + offsets[line + 1]);
    if (offsets[line] < offsets[line + 1]) close_sentence(lines.ids, lines.offsets.back());
    lines.offsets.push_back(std::ssize(lines.ids));
  }
  return lines;
}

Buffer<double> sum_lines(std::span<const float> values, std::span<const Index> offsets,
                         int threads) {
  check_offsets(offsets, std::ssize(values));
  Buffer<double> sums(std::ssize(offsets) - 1);
  parallel_for(sums.size(), 1024, threads, [&](Index begin, Index end) {
    for (Index line = begin; line < end; ++line) {
      const float *first = values.data() + offsets[line], *last = values.data() + offsets[line + 1];
      sums[line] = first == last ? std::numeric_limits<double>::quiet_NaN()
                                 : std::accumulate(first, last, 0.0);
    }
  });
  return sums;
}

}  // namespace nextword::text
