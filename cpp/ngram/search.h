// Finding a symbol in a family, by interpolation.
//
// Symbols are spread evenly, so a guess among n siblings is off by about sqrt(n) / 2, and the next
// guess by the root of that. Each look compares a window of 16 at once: one look settles a family
// of up to some hundreds, and two or three the widest. The caller runs many searches side by side,
// so that their cache misses overlap.
#pragma once

#include <algorithm>

#include "base/prefetch.h"
#include "kernels/lanes.h"
#include "ngram/level.h"

namespace nextword::ngram {

// How many of the first `width` values of a window are below the key.
inline int count_below(const std::uint32_t* window, int width, std::uint32_t key) {
#if defined(__AVX512F__)
  const auto inside = static_cast<__mmask16>((1u << width) - 1);
  return std::popcount(_mm512_mask_cmplt_epu32_mask(inside, _mm512_loadu_si512(window),
                                                    _mm512_set1_epi32(static_cast<int>(key))));
#else
  int below = 0;
#pragma GCC unroll 0  // left as a loop, it is vectorised
  for (int i = 0; i < kWindow; ++i) below += (i < width) & (window[i] < key);
  return below;
#endif
}

class Search {
 public:
  Search() = default;

  Search(const Level& level, Range family, Symbol symbol)
      : first_(level.symbols.data() + family.begin),
        low_(0),
        high_(static_cast<int>(family.size())),
        symbol_(static_cast<int>(symbol)),
        density_(static_cast<std::uint32_t>(high_ * level.per_symbol >> 31)) {
    aim(0, symbol_);
  }

  // The middle of the next window.
  const std::uint32_t* likely() const { return first_ + at_ + width() / 2; }

  void prefetch() const {
    nextword::prefetch(first_ + at_);
    nextword::prefetch(first_ + at_ + kWindow - 1);
  }

  struct Look {
    const std::uint32_t* place;
    bool found, settled;
  };

  // Looks at one window. It has no branch to mispredict.
  Look look(int code_bits) const {
    const int below = count_below(first_ + at_, width(), static_cast<Symbol>(symbol_) << code_bits);
    const int place = at_ + below;
    const auto there = static_cast<int>(first_[at_ + std::min(below, kWindow - 1)] >> code_bits);
    const bool found = (below < width()) & (there == symbol_);
    const bool at_an_edge = (below % kWindow == 0) & (place > low_) & (place < high_);
    return {first_ + place, found, static_cast<bool>(found | !at_an_edge)};
  }

  // After a look that did not settle it, the symbol is to one side of the window.
  void narrow(int code_bits) {
    const int middle = at_ + kWindow / 2;
    const int gap = symbol_ - static_cast<int>(first_[middle] >> code_bits);
    const int beyond = -int{gap > 0};
    low_ += beyond & (at_ + kWindow - low_);
    high_ += ~beyond & (at_ - high_);
    aim(middle, gap);
  }

  // Looks until it is settled. Returns the node, or -1.
  Index finish(const Level& level) {
    for (;; narrow(level.code_bits)) {
      const auto [place, found, settled] = look(level.code_bits);
      if (settled) return found ? place - level.symbols.data() : -1;
    }
  }

 private:
  int width() const { return std::min(kWindow, high_ - low_); }

  // Centres the window `gap` symbols on from a known place.
  void aim(int from, int gap) {
    const int guess = from + static_cast<int>(Index{gap} * density_ >> 31);
    at_ = std::max(low_, std::min(guess - kWindow / 2, high_ - kWindow));
  }

  const std::uint32_t* first_;
  int low_, high_;  // the symbol can only be in [low_, high_), counted from first_
  int at_;          // where the window starts
  int symbol_;
  std::uint32_t density_;  // siblings per symbol, times 2^31
};

}  // namespace nextword::ngram
