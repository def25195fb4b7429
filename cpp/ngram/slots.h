#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace nextword::ngram {

inline constexpr int kSlots = 512;

// A set of small numbers, as bits. Filtering a list instead would either mispredict branches, or
// store to places that wait on cache misses, which holds up every later load.
class Slots {
 public:
  // The slots below `count` for which test(slot) holds. The tests are vectorised.
  template <typename Test>
  [[gnu::always_inline]] static Slots where(int count, const Test& test) {
    std::uint8_t flags[kSlots + 64];
    for (int slot = 0; slot < count; ++slot) flags[slot] = test(slot);
    std::memset(flags + count, 0, 64);
    Slots passed;
    for (int w = 0; w * 64 < count; ++w) {
      Word bits = 0;
      for (int shift = 0; shift < 64; shift += 8) {
        Word eight;
        std::memcpy(&eight, flags + w * 64 + shift, 8);
        bits |= eight * 0x0102040810204080 >> 56 << shift;  // a bit from each byte
      }
      passed.words_[w] = bits;
    }
    return passed;
  }

  bool any() const { return words_ != Words{}; }

  Slots operator&(const Slots& other) const {
    Slots both;
    for (int w = 0; w < kWords; ++w) both.words_[w] = words_[w] & other.words_[w];
    return both;
  }

  Slots operator-(const Slots& other) const {
    Slots rest;
    for (int w = 0; w < kWords; ++w) rest.words_[w] = words_[w] & ~other.words_[w];
    return rest;
  }

  // The slot after each.
  Slots successors() const {
    Slots next;
    for (int w = 0; w < kWords; ++w) {
      next.words_[w] = words_[w] << 1 | (w > 0 ? words_[w - 1] >> 63 : 0);
    }
    return next;
  }

  template <typename Body>
  [[gnu::always_inline]] void for_each(const Body& body) const {
    for (int w = 0; w < kWords; ++w) {
      for (Word rest = words_[w]; rest != 0; rest &= rest - 1) {
        body(std::int64_t{w} * 64 + std::countr_zero(rest));
      }
    }
  }

 private:
  static constexpr int kWords = kSlots / 64;
  using Word = std::uint64_t;
  using Words = std::array<Word, kWords>;

  Words words_{};
};

}  // namespace nextword::ngram
