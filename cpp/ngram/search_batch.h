// Many searches side by side. Each pass over them prefetches what the next will read.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <utility>

#include "ngram/search.h"

namespace nextword::ngram {

inline constexpr int kSlots = 512;

// A set of slots, as bits. Filtering a list instead would either mispredict branches, or store to
// places that wait on cache misses, which holds up every later load.
class Slots {
 public:
  Slots() = default;

  // The first `count`.
  explicit Slots(int count) {
    for (int w = 0; w * 64 < count; ++w) words_[w] = ~Word{0} >> std::max(w * 64 + 64 - count, 0);
  }

  bool any() const { return words_ != Words{}; }

  Slots operator&(const Slots& other) const {
    Slots both;
    for (int w = 0; w < kWords; ++w) both.words_[w] = words_[w] & other.words_[w];
    return both;
  }

  Slots operator^(const Slots& other) const {
    Slots either;
    for (int w = 0; w < kWords; ++w) either.words_[w] = words_[w] ^ other.words_[w];
    return either;
  }

  // The slot after each.
  Slots successors() const {
    Slots next;
    for (int w = 0; w < kWords; ++w) {
      next.words_[w] = words_[w] << 1 | (w > 0 ? words_[w - 1] >> 63 : 0);
    }
    return next;
  }

  // The slots for which test(slot) holds, and the same for a second test.
  template <typename Test>
  [[gnu::always_inline]] std::pair<Slots, Slots> where(const Test& test) const {
    std::pair<Slots, Slots> passed;
    for (int w = 0; w < kWords; ++w) {
      Word first = 0, second = 0;
      for (Word rest = words_[w]; rest != 0; rest &= rest - 1) {
        const int bit = std::countr_zero(rest);
        const auto [a, b] = test(w * 64 + bit);
        first |= Word{a} << bit;
        second |= Word{b} << bit;
      }
      passed.first.words_[w] = first;
      passed.second.words_[w] = second;
    }
    return passed;
  }

  template <typename Body>
  [[gnu::always_inline]] void for_each(const Body& body) const {
    for (int w = 0; w < kWords; ++w) {
      for (Word rest = words_[w]; rest != 0; rest &= rest - 1)
        body(w * 64 + std::countr_zero(rest));
    }
  }

 private:
  static constexpr int kWords = kSlots / 64;
  using Word = std::uint64_t;
  using Words = std::array<Word, kWords>;

  Words words_{};
};

class SearchBatch {
 public:
  void start(int slot, const Level& level, Range family, Symbol symbol) {
    std::construct_at(&searches_[slot], level, family, symbol)->prefetch();
  }

  // Runs the searches that were started in `slots`, and returns those that found their symbol.
  Slots finish(const Level& level, Slots slots) {
    const std::uint32_t* const symbols = level.symbols.data();
    const int code_bits = level.code_bits;
    Slots hits;
    while (slots.any()) {
      const auto [found, unsettled] = slots.where([&](int slot) {
        const Search::Look look = searches_[slot].look(code_bits);
        nodes_[slot] = look.place - symbols;
        return std::pair(look.found, !look.settled);
      });
      hits = hits ^ found;
      slots = unsettled;
      slots.for_each([&](int slot) {
        searches_[slot].narrow(code_bits);
        searches_[slot].prefetch();
      });
    }
    return hits;
  }

  Index node(int slot) const { return nodes_[slot]; }

 private:
  Search searches_[kSlots];
  Index nodes_[kSlots];
};

}  // namespace nextword::ngram
