#include "vectors/grouping.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/errors.h"
#include "base/parallel.h"

namespace nextword::vectors {

// A part has a counter for every group, so it needs many items to be worth having.
Grouping::Grouping(std::span<const std::int32_t> keys, Index groups, int threads)
    : items_(std::ssize(keys)),
      groups_(groups),
      parts_(std::clamp<Index>(items_ / (4 * groups + 4096), 1, worker_count(threads))),
      starts_(parts_ * groups, 0) {
  parallel_tasks(parts_, threads, [&](Index part, int) {
    Index* const counts = starts_.data() + part * groups;
    for (Index i = first_item(part), end = first_item(part + 1); i < end; ++i) {
      require(keys[i] < groups, "key ", keys[i], " is outside ", groups, " groups");
      if (keys[i] >= 0) ++counts[keys[i]];
    }
  });
  for (Index group = 0; group < groups; ++group) {
    for (Index part = 0; part < parts_; ++part) {
      total_ += std::exchange(starts_[part * groups + group], Index{total_});
    }
  }
}

Buffer<Index> Grouping::offsets() const {
  Buffer<Index> offsets(groups_ + 1, total_);
  std::copy_n(starts_.data(), groups_, offsets.data());
  return offsets;
}

void Grouping::for_each_part(FunctionRef<void(Index, Index, Index*)> move) const {
  parallel_tasks(parts_, static_cast<int>(parts_), [&](Index part, int) {
    const Index* const starts = starts_.data() + part * groups_;
    std::vector<Index> next(starts, starts + groups_);
    move(first_item(part), first_item(part + 1), next.data());
  });
}

Positions::Positions(std::span<const std::int32_t> text, Index words, int threads) {
  const Grouping grouping(text, words, threads);
  offsets = grouping.offsets();
  places = Buffer<Index>(offsets[words]);
  grouping.for_each_part([&](Index begin, Index end, Index* next) {
    for (Index at = begin; at < end; ++at) {
      if (text[at] >= 0) places[next[text[at]]++] = at;
    }
  });
}

}  // namespace nextword::vectors
