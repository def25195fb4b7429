// A stable, parallel counting sort.
#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/function_ref.h"

namespace nextword::vectors {

// Finds where each item goes when items are grouped by key. Those with a negative key go nowhere.
class Grouping {
 public:
  Grouping(std::span<const std::int32_t> keys, Index groups, int threads);

  // Where each group starts, and then the total.
  Buffer<Index> offsets() const;

  // Calls move(begin, end, next) in parallel. In order, each item of [begin, end) belongs at
  // next[its key]++.
  void for_each_part(FunctionRef<void(Index, Index, Index*)> move) const;

 private:
  Index first_item(Index part) const { return items_ * part / parts_; }

  Index items_, groups_, parts_, total_ = 0;
  Buffer<Index> starts_;  // parts_ x groups_
};

// Where each word occurs in a text, in order.
struct Positions {
  Positions(std::span<const std::int32_t> text, Index words, int threads);

  std::span<const Index> of(Index word) const {
    return {places.data() + offsets[word], places.data() + offsets[word + 1]};
  }

  Buffer<Index> offsets, places;
};

}  // namespace nextword::vectors
