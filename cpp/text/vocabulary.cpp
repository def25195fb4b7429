#include "text/vocabulary.h"

#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"

namespace nextword::text {

Vocabulary::Vocabulary() {
  add(kUnknownWord);
  add(kEndWord);
}

Vocabulary::Vocabulary(std::span<const char> bytes, std::span<const Index> offsets) : Vocabulary() {
  require(offsets.size() > 2 && offsets.front() == 0 && offsets.back() == std::ssize(bytes) &&
              std::ranges::is_sorted(offsets),
          "the vocabulary's offsets do not fit its ", bytes.size(), " bytes");
  words_.reserve(std::ssize(offsets));
  for (Index i = 0; i + 1 < std::ssize(offsets); ++i) {
    require(add({bytes.data() + offsets[i], bytes.data() + offsets[i + 1]}) == i, "word ", i,
            " of the vocabulary is repeated or out of place");
  }
}

Buffer<WordId> Vocabulary::ids_of(const Vocabulary& other, int threads) const {
  Buffer<WordId> ids(other.size());
  const char* limit = other.words_.bytes().data() + other.words_.bytes().size();
  parallel_for(other.size(), 4096, threads, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) ids[i] = id({other.words_[i], limit});
  });
  return ids;
}

Vocabulary Vocabulary::subset(std::span<const WordId> ids) const {
  Vocabulary result;
  result.words_.reserve(std::ssize(ids) + 2);
  for (const WordId word : ids) {
    require(word >= 0 && word < size(), "id ", word, " is outside a vocabulary of ", size());
    result.add(words_[word]);
  }
  return result;
}

std::vector<WordId> Vocabulary::by_frequency(std::span<const Index> counts) const {
  require(std::ssize(counts) == size(), counts.size(), " counts for ", size(), " words");
  struct Entry {
    Index count;
    std::uint64_t prefix;  // big-endian, so that it compares as the spelling does
    WordId id;
  };
  std::vector<Entry> entries;
  entries.reserve(size());
  for (WordId word = kBoundary + 1; word < size(); ++word) {
    entries.push_back({counts[word], __builtin_bswap64(StringTable::Key(words_[word]).head), word});
  }
  std::ranges::sort(entries, [this](const Entry& a, const Entry& b) {
    if (a.count != b.count) return a.count > b.count;
    return a.prefix != b.prefix ? a.prefix < b.prefix : words_[a.id] < words_[b.id];
  });
  std::vector<WordId> order(entries.size());
  std::ranges::transform(entries, order.begin(), &Entry::id);
  return order;
}

Index close_sentence(std::vector<WordId>& ids, Index begin) {
  if (std::ssize(ids) > begin && ids[begin] == Vocabulary::kStartMarker) {
    ids.erase(ids.begin() + begin);
  }
  if (std::ssize(ids) > begin && ids.back() == kBoundary) ids.pop_back();
  Index strays = 0;
  for (WordId& id : std::span(ids).subspan(begin)) {
    const bool stray = id == Vocabulary::kStartMarker || id == kBoundary;
    id = stray ? kUnknown : id;
    strays += stray;
  }
  ids.push_back(kBoundary);
  return strays;
}

}  // namespace nextword::text
