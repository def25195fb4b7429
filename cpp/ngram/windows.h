// A text of few different words, such as characters, repeats even its longest n-grams many times.
// One pass finds those repeats, and then only one of each needs sorting.
#pragma once

#include <optional>
#include <span>

#include "base/progress.h"
#include "ngram/table.h"

namespace nextword::ngram {

// A token's window is the `order` ids that end with it. Those before `<s>` mean nothing.
struct Windows {
  Buffer<WordId> ids;    // the windows, end to end; each thread lists its own, so some recur
  Buffer<Count> tokens;  // how many each stands for
};

// Nothing, if the text does not repeat itself enough to gain by it.
std::optional<Windows> distinct_windows(std::span<const WordId> ids, Index vocabulary_size,
                                        int order, int threads, Progress& progress);

}  // namespace nextword::ngram
