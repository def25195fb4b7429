#include "text/spelling.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/parallel.h"
#include "text/ids.h"

namespace nextword::text {

Buffer<char> spell_lines(std::span<const WordId> ids, std::span<const Index> offsets,
                         const Vocabulary& vocabulary, int threads) {
  constexpr Index kGrain = 256;
  check_ids(ids, vocabulary.size());
  check_offsets(offsets, std::ssize(ids));
  const auto words_of = [&](Index line) {
    return ids.subspan(offsets[line], std::max<Index>(offsets[line + 1] - offsets[line] - 1, 0));
  };
  const Index lines = std::ssize(offsets) - 1;
  std::vector<Index> places(lines + 1);
  parallel_for(lines, kGrain, threads, [&](Index begin, Index end) {
    for (Index line = begin; line < end; ++line) {
      Index bytes = 0;
      for (const WordId word : words_of(line)) bytes += std::ssize(vocabulary[word]) + 1;
      places[line + 1] = std::max<Index>(bytes, 1);
    }
  });
  std::partial_sum(places.begin(), places.end(), places.begin());
  Buffer<char> text(places.back());
  parallel_for(lines, kGrain, threads, [&](Index begin, Index end) {
    for (Index line = begin; line < end; ++line) {
      char* at = &text[places[line]];
      for (const WordId word : words_of(line)) {
        at = std::ranges::copy(vocabulary[word], at).out;
        *at++ = ' ';
      }
      text[places[line + 1] - 1] = '\n';
    }
  });
  return text;
}

}  // namespace nextword::text
