// Asking for memory before it is needed.
#pragma once

#include <algorithm>

#include "base/index.h"

namespace nextword {

// GCC drops calls to a function that only prefetches, as having no effect. The asm gives it one.
inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

// Calls body(i) for each i of [begin, end), and ask(i), which prefetches, earlier. A core keeps
// several times as many prefetches in flight as loads, so this speeds up even a bare gather.
template <typename Ask, typename Body>
[[gnu::always_inline]] inline void pipeline(Index begin, Index end, const Ask& ask,
                                            const Body& body) {
  constexpr Index kAhead = 80;
  const Index ahead = std::min(kAhead, end - begin);
  for (Index i = begin; i < begin + ahead; ++i) ask(i);
  for (Index i = begin; i < end - ahead; ++i) ask(i + ahead), body(i);
  for (Index i = end - ahead; i < end; ++i) body(i);
}

// values[places[i]] for each i below `count`.
template <typename T, typename Place>
void gather(const T* values, const Place* places, Index count, T* gathered) {
  pipeline(
      0, count, [&](Index i) { prefetch(values + places[i]); },
      [&](Index i) { gathered[i] = values[places[i]]; });
}

}  // namespace nextword
