#include "kernels/strided.h"

#include <algorithm>
#include <cstdlib>

#include "base/parallel.h"

namespace nextword::kernels {

void Walk::add_axis(Index size, const Offsets& strides) {
  positions_ *= size;
  if (size == 1) return;
  int place = rank_++;
  for (; place > 0 && std::abs(axes_[place - 1].strides[0]) >= std::abs(strides[0]); --place) {
    axes_[place] = axes_[place - 1];
  }
  axes_[place] = {size, strides};
}

void Walk::merge_axes() {
  if (rank_ == 0) axes_[rank_++] = {1, {1, 1, 1, 1}};
  int last = 0;
  for (int axis = 1; axis < rank_; ++axis) {
    Axis& inner = axes_[last];
    const auto continues = [&](Index near, Index far) { return near * inner.size == far; };
    if (std::ranges::equal(inner.strides, axes_[axis].strides, continues)) {
      inner.size *= axes_[axis].size;
    } else {
      axes_[++last] = axes_[axis];
    }
  }
  rank_ = last + 1;
}

void Walk::for_runs(Index grain, int threads,
                    FunctionRef<void(const Offsets&, Index, const Offsets&)> body) {
  merge_axes();
  parallel_for(positions_, grain, threads, [&](Index begin, Index end) {
    while (begin < end) {
      Offsets first{};
      Index count = std::min(axes_[0].size, end - begin);
      for (Index axis = 0, rest = begin; rest > 0; rest /= axes_[axis++].size) {
        const Index at = rest % axes_[axis].size;
        if (axis == 0) count = std::min(count, axes_[0].size - at);
        for (std::size_t i = 0; i < first.size(); ++i) first[i] += at * axes_[axis].strides[i];
      }
      body(first, count, axes_[0].strides);
      begin += count;
    }
  });
}

}  // namespace nextword::kernels
