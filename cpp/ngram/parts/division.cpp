#include "ngram/parts/division.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.h"

namespace nextword::ngram {

Division::Division(std::span<const Index> counts, const Alphabet& alphabet, int ranks)
    : owners_(counts.size()) {
  const Index total = std::reduce(counts.begin(), counts.end()), most = std::ranges::max(counts);
  require(total > 0, "the text is empty");
  require(most < kNoNode, "one word occurs ", most, " times; the limit is ", kNoNode - 1);
  usual_tokens_ = static_cast<Index>(64 * std::sqrt(total));

  Symbol symbol = 0;
  const auto start_part = [&] { first_symbols_.push_back(symbol), tokens_.push_back(0); };
  for (Index rank = 0, before = 0; rank < ranks; ++rank) {
    first_parts_.push_back(size());
    start_part();
    for (; symbol < alphabet.size(); ++symbol) {
      const WordId word = alphabet.word(symbol);
      if (rank + 1 < ranks && before + counts[word] / 2 > total * (rank + 1) / ranks) break;
      const bool apart = word == kBoundary || symbol == alphabet.boundary() + 1 ||
                         tokens_.back() + counts[word] > usual_tokens_;
      if (apart && symbol > first_symbols_.back()) start_part();
      owners_[word] = static_cast<std::int32_t>(size() - 1);
      tokens_.back() += counts[word];
      before += counts[word];
    }
  }
  first_symbols_.push_back(symbol);
  first_parts_.push_back(size());
}

}  // namespace nextword::ngram
