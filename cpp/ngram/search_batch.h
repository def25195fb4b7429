// Many searches side by side. Each field of a Search has an array here, so that the arithmetic is
// vectorised, and the loops that touch the trie are short enough to keep many reads in flight.
#pragma once

#include "ngram/search.h"
#include "ngram/slots.h"

namespace nextword::ngram {

class SearchBatch {
 public:
  void set(Index slot, int tag, Range family, Symbol symbol) {
    tags_[slot] = tag;
    firsts_[slot] = family.begin;
    sizes_[slot] = static_cast<int>(family.size());
    symbols_[slot] = static_cast<int>(symbol);
  }

  // Runs the first `count` searches, and calls on_found(tag, node) for each that succeeds.
  template <typename OnFound>
  [[gnu::always_inline]] void run(const Level& level, int count, const OnFound& on_found) {
    const float per_symbol = level.per_symbol;
    for (int i = 0; i < count; ++i) put(i, Search(firsts_[i], sizes_[i], symbols_[i], per_symbol));
    while (count > 0) {
      look_at_all(level, count);
      Slots::where(count, [&](int i) { return get(i).found(seen(i)); }).for_each([&](Index i) {
        on_found(tags_[i], windows_[i] + belows_[i]);
      });
      const Slots going = Slots::where(count, [&](int i) { return get(i).goes_on(seen(i)); });
      count = 0;
      going.for_each([&](Index i) {
        Search search = get(i);
        search.narrow(seen(i));
        tags_[count] = tags_[i];
        put(count++, search);
      });
    }
  }

 private:
  void look_at_all(const Level& level, int count) {
    const std::uint32_t* const symbols = level.symbols.data();
    const int code_bits = level.code_bits;
    pipeline(
        0, count, [&](Index i) { prefetch_window(symbols + windows_[i], widths_[i]); },
        [&](Index i) {
          const Sighting seen = look(symbols + windows_[i], widths_[i], symbols_[i], code_bits);
          belows_[i] = seen.below;
          nexts_[i] = seen.next;
        });
  }

  Search get(Index i) const {
    Search search;
    search.first = firsts_[i], search.size = sizes_[i], search.symbol = symbols_[i];
    search.density = densities_[i], search.at = ats_[i];
    return search;
  }

  void put(Index i, const Search& search) {
    firsts_[i] = search.first, sizes_[i] = search.size, symbols_[i] = search.symbol;
    densities_[i] = search.density, ats_[i] = search.at;
    windows_[i] = search.window(), widths_[i] = search.width();
  }

  Sighting seen(Index i) const { return {belows_[i], nexts_[i]}; }

  // The padding keeps the arrays from falling on the same cache sets.
  template <typename T>
  using Field = T[kSlots + 16];

  alignas(kCacheLine) Field<Index> firsts_, windows_;
  Field<int> tags_, sizes_, symbols_, ats_, widths_, belows_, nexts_;
  Field<float> densities_;
};

}  // namespace nextword::ngram
