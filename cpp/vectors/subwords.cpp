#include "vectors/subwords.h"

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "text/ids.h"

namespace nextword::vectors {

template <typename Visit>
void Subwords::split(std::string_view word, const Visit& visit) const {
  const std::string marked = message("<", word, ">");
  const char* const last = marked.data() + marked.size();
  const auto next_character = [](const char* at) {
    while ((*++at & 0xc0) == 0x80) continue;
    return at;
  };
  for (const char* begin = marked.data(); begin < last; begin = next_character(begin)) {
    const char* end = begin;
    for (Index length = 1; length <= longest_ && end < last; ++length) {
      end = next_character(end);
      const bool is_bare_mark = length == 1 && (begin == marked.data() || end == last);
      if (length >= shortest_ && !is_bare_mark) visit(text::StringTable::Key({begin, end}, last));
    }
  }
}

Subwords::Subwords(Index shortest, Index longest) : shortest_(shortest), longest_(longest) {
  require(1 <= shortest && shortest <= longest, "subwords cannot have from ", shortest, " to ",
          longest, " characters");
}

Subwords::Subwords(Index shortest, Index longest, std::span<const std::string> words,
                   std::span<const Index> counts, Index limit)
    : Subwords(shortest, longest) {
  require(words.size() == counts.size(), words.size(), " words have ", counts.size(), " counts");
  text::StringTable all;
  std::vector<Index> totals;
  for (std::size_t word = 0; word < words.size(); ++word) {
    split(words[word], [&](const text::StringTable::Key& subword) {
      const WordId id = all.insert(subword);
      totals.resize(all.size());
      totals[id] += counts[word];
    });
  }
  std::vector<WordId> order(totals.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](WordId id) { return totals[id]; });
  order.resize(std::clamp<Index>(limit, 0, all.size()));
  table_.reserve(std::ssize(order));
  for (const WordId id : order) table_.insert(all[id]);
}

Subwords::Subwords(Index shortest, Index longest, std::string_view spellings,
                   std::span<const Index> offsets)
    : Subwords(shortest, longest) {
  text::check_offsets(offsets, std::ssize(spellings));
  table_.reserve(std::ssize(offsets));
  for (Index row = 0; row + 1 < std::ssize(offsets); ++row) {
    const auto subword = spellings.substr(offsets[row], offsets[row + 1] - offsets[row]);
    require(table_.insert(subword) == row, "subword ", row, " repeats an earlier one");
  }
}

SubwordRows Subwords::rows_of(std::span<const std::string> words) const {
  SubwordRows found;
  for (const std::string& word : words) {
    split(word, [&](const text::StringTable::Key& subword) {
      if (const WordId row = table_.find(subword); row >= 0) found.rows.push_back(row);
    });
    found.offsets.push_back(std::ssize(found.rows));
  }
  return found;
}

std::vector<WordId> Subwords::rows_of(const Subwords& other) const {
  std::vector<WordId> rows(other.table_.size());
  for (Index row = 0; row < std::ssize(rows); ++row) rows[row] = table_.find(other.table_[row]);
  return rows;
}

}  // namespace nextword::vectors
