#pragma once

#include "base/prefetch.h"
#include "base/progress.h"
#include "ngram/table.h"

namespace nextword::ngram {

// A pipeline() that can be cancelled.
template <typename Ask, typename Body>
[[gnu::always_inline]] inline void for_each(Range range, Progress& progress, const Ask& ask,
                                            const Body& body) {
  constexpr Index kReportEvery = 1 << 16;
  for (Index begin = range.begin; begin < range.end; begin += kReportEvery) {
    pipeline(begin, std::min(begin + kReportEvery, range.end), ask, body);
    progress.advance(0);
  }
}

template <typename Body>
[[gnu::always_inline]] inline void for_each(Range range, Progress& progress, const Body& body) {
  for_each(range, progress, [](Index) {}, body);
}

}  // namespace nextword::ngram
