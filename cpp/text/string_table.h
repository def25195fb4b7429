#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "text/word_id.h"

namespace nextword::text {

static_assert(std::endian::native == std::endian::little);

// Numbers distinct strings in order of arrival. A slot holds a string's first eight bytes and its
// length, so that most words are found with one cache line and no string comparison.
class StringTable {
 public:
  static constexpr WordId kAbsent = -1;

  // A string with its first eight bytes as one integer.
  struct Key {
    // Faster when the caller knows that memory can be read up to `limit`.
    Key(std::string_view string, const char* limit) : text(string) {
      if (limit - string.data() >= 8 && !string.empty()) [[likely]] {
        std::memcpy(&head, string.data(), 8);
        head &= ~std::uint64_t{0} >> (64 - 8 * std::min<std::size_t>(string.size(), 8));
      } else {
        std::copy(string.begin(), string.end(), reinterpret_cast<char*>(&head));
      }
    }
    Key(std::string_view string) : Key(string, string.data() + string.size()) {}

    bool is_ascii() const {
      std::uint64_t bits = head;
      for (std::size_t at = 8; at < text.size(); ++at) bits |= static_cast<unsigned char>(text[at]);
      return (bits & 0x8080808080808080) == 0;
    }

    std::string_view text;
    std::uint64_t head = 0;
  };

  StringTable() { rehash(16); }

  Index size() const { return std::ssize(offsets_) - 1; }

  std::string_view operator[](Index id) const {
    return {bytes_.data() + offsets_[id], bytes_.data() + offsets_[id + 1]};
  }

  WordId find(const Key& key) const { return slots_[locate(key)].id; }

  // The string's number, which is new if the string is.
  WordId insert(const Key& key) {
    const Index slot = locate(key);
    return slots_[slot].id != kAbsent ? slots_[slot].id : append(key, slot);
  }

  void reserve(Index count);

  // All the strings end to end, and where each starts.
  std::span<const char> bytes() const { return bytes_; }
  std::span<const Index> offsets() const { return offsets_; }

 private:
  struct Slot {
    std::uint64_t head = 0;
    std::uint32_t length = 0;
    WordId id = kAbsent;
  };

  static std::uint64_t hash(const Key& key) {
    const auto mix = [](std::uint64_t x) { return (x ^ (x >> 32)) * 0x9e3779b97f4a7c15; };
    std::uint64_t h = mix(key.head);
    for (std::size_t at = 8; at < key.text.size(); at += 8) {
      std::uint64_t next;  // the last eight bytes overlap those before them
      std::memcpy(&next, key.text.data() + std::min(at, key.text.size() - 8), 8);
      h = mix(h + next);
    }
    return h;
  }

  // The slot that holds the key, or the empty one where it belongs.
  Index locate(const Key& key) const {
    for (Index at = hash(key) >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[at];
      if (slot.id == kAbsent) return at;
      if (slot.head == key.head && slot.length == key.text.size() &&
          (slot.length <= 8 || (*this)[slot.id] == key.text)) {
        return at;
      }
    }
  }

  WordId append(const Key& key, Index slot);
  void rehash(Index slot_count);

  Buffer<Slot> slots_;
  int shift_ = 0;
  std::vector<char> bytes_;
  std::vector<Index> offsets_{0};
};

}  // namespace nextword::text
