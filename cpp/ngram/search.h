// Finding a symbol in a family, by interpolation.
//
// Symbols are spread evenly, so a guess among n siblings is off by about sqrt(n) / 2, and the next
// guess by the root of that. Each look compares a window of 16 at once: one look settles a family
// of up to some hundreds, and two or three the widest. SearchBatch runs many side by side, so that
// their cache misses overlap.
#pragma once

#include <algorithm>

#include "base/prefetch.h"
#include "kernels/lanes.h"
#include "ngram/level.h"

namespace nextword::ngram {

// What a look at one window saw.
struct Sighting {
  int below;  // how many of its symbols are below the one sought
  int next;   // the symbol after those
};

inline Sighting look(const std::uint32_t* window, int width, int symbol, int code_bits) {
  const std::uint32_t key = static_cast<Symbol>(symbol) << code_bits;
#if defined(__AVX512F__)
  const auto inside = static_cast<__mmask16>(_bzhi_u32(~0u, width));
  const int below = std::popcount(_cvtmask16_u32(_mm512_mask_cmplt_epu32_mask(
      inside, _mm512_maskz_loadu_epi32(inside, window), _mm512_set1_epi32(static_cast<int>(key)))));
#else
  int below = 0;
#pragma GCC unroll 0  // left as a loop, it is vectorised
  for (int i = 0; i < kWindow; ++i) below += (i < width) & (window[i] < key);
#endif
  return {below, static_cast<int>(window[below] >> code_bits)};
}

inline void prefetch_window(const std::uint32_t* window, int width) {
  prefetch(window);
  prefetch(window + width);
}

// The state of one search. Nothing in it branches, so a loop over many can be vectorised.
struct Search {
  Search() = default;

  Search(const Level& level, Range family, Symbol sought)
      : Search(family.begin, static_cast<int>(family.size()), static_cast<int>(sought),
               level.per_symbol) {}

  Search(Index begin, int count, int sought, float per_symbol)
      : first(begin), size(count), symbol(sought), density(count * per_symbol) {
    aim(0, symbol);
  }

  Index window() const { return first + at; }
  int width() const { return std::min(kWindow, size); }

  bool found(Sighting seen) const { return (at + seen.below < size) & (seen.next == symbol); }

  // Whether the symbol may yet be to one side of the window.
  bool goes_on(Sighting seen) const {
    return ((seen.next < symbol) & (at + seen.below + 1 < size)) |
           ((seen.next > symbol) & (seen.below == 0) & (at > 0));
  }

  // Moves to that side.
  void narrow(Sighting seen) {
    const int place = at + seen.below, gap = symbol - seen.next;
    const int further = -int{gap > 0}, passed = further & (place + 1);
    first += passed;
    size = place + (further & (size - place)) - passed;
    aim(place - passed, gap);
  }

  // Looks until it is settled, and calls on_move() for each new window. Returns the node, or -1.
  template <typename OnMove = decltype([] {})>
  Index finish(const Level& level, const OnMove& on_move = {}) {
    while (true) {
      const Sighting seen = look(&level.symbols[window()], width(), symbol, level.code_bits);
      if (!goes_on(seen)) return found(seen) ? window() + seen.below : -1;
      narrow(seen);
      on_move();
    }
  }

  // Centres the window `gap` symbols on from a known place.
  void aim(int from, int gap) {
    const int guess = from + static_cast<int>(gap * density);
    at = std::max(0, std::min(guess - kWindow / 2, size - kWindow));
  }

  Index first;  // the symbol can only be among the `size` nodes from here
  int size;
  int symbol;
  float density;  // siblings for each symbol of the alphabet
  int at;         // where the window starts, counted from `first`
};

}  // namespace nextword::ngram
