#include "text/string_table.h"

#include <limits>

#include "base/errors.h"

namespace nextword::text {
namespace {

constexpr Index kMaxStrings = Index{1} << 30;
constexpr Index kMaxLength = std::numeric_limits<std::uint32_t>::max();

// At most this full, since every extra probe is a mispredicted branch.
constexpr Index kSlotsPerString = 2;

}  // namespace

void StringTable::reserve(Index count) {
  const auto slot_count = std::bit_ceil(static_cast<std::uint64_t>(count * kSlotsPerString));
  if (static_cast<Index>(slot_count) > slots_.size()) rehash(static_cast<Index>(slot_count));
}

WordId StringTable::append(const Key& key, Index slot) {
  require(size() < kMaxStrings, "more than ", kMaxStrings, " distinct tokens, which is the limit");
  require(std::ssize(key.text) <= kMaxLength, "a token of ", key.text.size(),
          " bytes; the limit is ", kMaxLength);
  const auto id = static_cast<WordId>(size());
  bytes_.insert(bytes_.end(), key.text.begin(), key.text.end());
  offsets_.push_back(std::ssize(bytes_));
  slots_[slot] = {key.head, static_cast<std::uint32_t>(key.text.size()), id};
  reserve(size());
  return id;
}

// Reinserting in order of arrival leaves the frequent words, which come early, in their first slot.
void StringTable::rehash(Index slot_count) {
  slots_ = Buffer<Slot>(slot_count, Slot{});
  shift_ = 64 - std::countr_zero(static_cast<std::uint64_t>(slot_count));
  for (WordId id = 0; id < size(); ++id) {
    const Key key((*this)[id], bytes_.data() + bytes_.size());
    slots_[locate(key)] = {key.head, static_cast<std::uint32_t>(key.text.size()), id};
  }
}

}  // namespace nextword::text
