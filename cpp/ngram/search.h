// Finding a symbol in a family, by interpolation.
//
// Symbols are spread evenly, so a guess among n siblings is off by about sqrt(n) / 2, and the next
// guess by the root of that. Each look compares a window of 16 at once: one look settles a family
// of up to some hundreds, and two or three the widest. The caller runs many searches side by side,
// so that their cache misses overlap.
#pragma once

#include <algorithm>

#include "ngram/level.h"

namespace nextword::ngram {

class Search {
 public:
  Search() = default;

  // `per_symbol` is 1 / the size of the alphabet.
  Search(Range family, Symbol symbol, float per_symbol)
      : first_(family.begin),
        high_(static_cast<int>(family.size())),
        symbol_(static_cast<int>(symbol)),
        density_(high_ * per_symbol) {
    aim(static_cast<int>(symbol_ * density_));
  }

  // Where the next look will be.
  Index window() const { return first_ + at_; }

  void prefetch(const Level& level) const {
    const std::uint32_t* window = level.symbols.data() + first_ + at_;
    __builtin_prefetch(window);
    __builtin_prefetch(window + std::clamp(high_ - at_ - 1, 0, kWindow - 1));
  }

  // Looks at one window, and returns whether that settles it. It has no branch to mispredict.
  bool look(const Level& level) {
    const std::uint32_t* window = level.symbols.data() + first_ + at_;
    const int width = std::min(kWindow, high_ - at_);
    const std::uint32_t key = static_cast<std::uint32_t>(symbol_) << level.code_bits;
    int below = 0;
#pragma GCC unroll 0  // left as a loop, it becomes one vector comparison
    for (int i = 0; i < kWindow; ++i) below += (i < width) & (window[i] < key);

    const int place = std::min(below, std::max(width - 1, 0));
    const int gap = symbol_ - static_cast<int>(window[place] >> level.code_bits);
    found_ = (gap == 0) & (width > 0);
    const bool further = (below == width) & (at_ + width < high_);
    const bool nearer = (below == 0) & (at_ > low_) & !found_;
    place_ = at_ + place;
    low_ += -int{further} & (at_ + width - low_);
    high_ += -int{nearer} & (at_ - high_);
    aim(place_ + static_cast<int>(gap * density_));
    return !(further | nearer);
  }

  // Once it is settled.
  bool found() const { return found_; }
  Index node() const { return first_ + place_; }

  // Looks until it is settled, and returns found().
  bool finish(const Level& level) {
    while (!look(level)) {
    }
    return found_;
  }

 private:
  void aim(int guess) { at_ = std::max(low_, std::min(guess - kWindow / 2, high_ - kWindow)); }

  Index first_;
  int low_ = 0, high_;  // the symbol can only be in [low_, high_), counted from first_
  int at_, place_ = 0;
  int symbol_;
  float density_;  // siblings per symbol
  bool found_ = false;
};

}  // namespace nextword::ngram
