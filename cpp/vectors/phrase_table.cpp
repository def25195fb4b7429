#include "vectors/phrase_table.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "text/ids.h"

namespace nextword::vectors {
namespace {

constexpr Index kBlockTokens = 1 << 16, kBitsPerPhrase = 32;

}  // namespace

PhraseTable::PhraseTable(std::span<const WordId> ids, std::span<const Index> offsets, Index words) {
  require(words > kBoundary, "a vocabulary has at least 2 words, not ", words);
  text::check_ids(ids, words);
  text::check_offsets(offsets, std::ssize(ids));
  roles_.resize(words);
  openings_.resize(std::bit_ceil(offsets.size() * kBitsPerPhrase));
  shift_ = 64 - std::countr_zero(openings_.size());
  phrases_.reserve(std::ssize(offsets));
  for (Index i = 0; i + 1 < std::ssize(offsets); ++i) {
    const auto phrase = ids.subspan(offsets[i], offsets[i + 1] - offsets[i]);
    require(phrase.size() >= 2 && phrases_.insert(as_bytes(phrase)) == i, "phrase ", i,
            " is repeated, or has fewer than two words");
    openings_[opening(phrase[0], phrase[1])] = true;
    roles_[phrase.front()] |= kStarts;
    roles_[phrase.back()] |= kEnds;
    for (const WordId word : phrase.subspan(1, phrase.size() - 2)) roles_[word] |= kInside;
  }
  const auto is_mixed = [](std::uint8_t role) { return (role & kInside) && role != kInside; };
  require(roles_[kBoundary] == 0 && std::ranges::none_of(roles_, is_mixed),
          "a phrase holds </s>, or starts or ends with a connector");
}

Index PhraseTable::join_block(std::span<const WordId> text, std::span<const WordId> known,
                              std::span<const std::uint8_t> roles, std::span<const WordId> joined,
                              WordId* out) const {
  const Index size = std::ssize(text);
  std::vector<WordId> phrase;
  Index length = 0;
  for (Index first = 0; first < size; ++first) {
    out[length++] = text[first];
    if (first + 1 == size || !openings_[opening(known[text[first]], known[text[first + 1]])] ||
        !(roles[text[first]] & kStarts)) {
      continue;
    }
    Index last = first + 1;
    while (last + 1 < size && roles[text[last]] == kInside) ++last;
    phrase.resize(last + 1 - first);
    for (Index i = first; i <= last; ++i) phrase[i - first] = known[text[i]];
    if (const WordId found = phrases_.find(as_bytes(phrase)); found != phrases_.kAbsent) {
      out[length - 1] = joined[found];
      first = last;
    }
  }
  return length;
}

Buffer<WordId> PhraseTable::join(std::span<const WordId> text, std::span<const WordId> known,
                                 std::span<const WordId> joined, int threads) const {
  text::check_ids(text, std::ssize(known));
  text::check_ids(known, std::ssize(roles_));
  require(std::ssize(joined) == phrases_.size(), joined.size(), " ids for ", phrases_.size(),
          " phrases");
  std::vector<std::uint8_t> roles(known.size());
  std::ranges::transform(known, roles.begin(), [this](WordId word) { return roles_[word]; });

  // A block starts at a word that continues no phrase, so even one long line is shared out.
  const Index size = std::ssize(text);
  std::vector<Index> cuts{0};
  while (cuts.back() < size) {
    Index cut = std::min(cuts.back() + kBlockTokens, size);
    while (cut < size && (roles[text[cut]] & (kInside | kEnds))) ++cut;
    cuts.push_back(cut);
  }
  const Index blocks = std::ssize(cuts) - 1;
  Buffer<WordId> with_gaps(size);
  std::vector<Index> places(blocks + 1);
  parallel_tasks(blocks, threads, [&](Index i, int) {
    const auto block = text.subspan(cuts[i], cuts[i + 1] - cuts[i]);
    places[i + 1] = join_block(block, known, roles, joined, &with_gaps[cuts[i]]);
  });
  std::partial_sum(places.begin(), places.end(), places.begin());
  Buffer<WordId> result(places.back());
  parallel_tasks(blocks, threads, [&](Index i, int) {
    std::copy_n(&with_gaps[cuts[i]], places[i + 1] - places[i], &result[places[i]]);
  });
  return result;
}

}  // namespace nextword::vectors
