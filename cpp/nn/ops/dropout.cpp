#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/random.h"
#include "kernels/copy.h"
#include "kernels/lanes.h"
#include "nn/ops.h"

namespace nextword::nn {
namespace {

using V = kernels::Vector<float>;
using Bits = kernels::Vector<std::uint32_t>;

// The mask is a function of the seed and the position, so the backward pass makes it again rather
// than storing it, and it is the same on any number of threads.
struct Mask {
  static constexpr Index kBlock = 1024;

  void apply(const float* x, float* y, Index size) const {
    if (size == 0) return;
    const auto threshold = static_cast<std::uint32_t>(double{rate} * 0x1p32);
    const float scale = 1 / (1 - rate);
    const Index blocks = ceil_div(period, kBlock);
    const Index grain = ceil_div(kernels::kStreamGrain, std::min(period, kBlock));
    parallel_for(size / period * blocks, grain, context().threads, [&](Index begin, Index end) {
      for (Index task = begin; task < end; ++task) {
        const Index first = task % blocks * kBlock, at = task / blocks * period + first;
        const auto key = static_cast<std::uint32_t>(Random(seed, first).bits());
        const Bits keys = std::bit_cast<Bits>(kernels::lane_numbers<float>()) + key;
        kernels::for_lanes<float>(std::min(kBlock, period - first), [=](Index i, int n) {
          const Bits draws = scramble(keys + static_cast<std::uint32_t>(i));
          const V factor = draws < threshold ? V{} : kernels::broadcast(scale);
          kernels::store(y + at + i, kernels::load(x + at + i, n) * factor, n);
        });
      }
    });
  }

  float rate;
  std::uint64_t seed;
  Index period;
};

}  // namespace

Tensor dropout(const Tensor& x, float rate, std::uint64_t seed, bool shared) {
  require(rate >= 0 && rate < 1, "the dropout rate is ", rate, "; it must be in [0, 1)");
  if (rate == 0) return x;
  const Index copies = shared && x->rank() > 0 ? std::max<Index>(x->shape()[0], 1) : 1;
  const Mask mask{rate, seed, x->size() / copies};
  const Tensor result = make_tensor(x->shape());
  mask.apply(x->data(), result->data(), x->size());

  return record(result, {x}, [=](const Variable& y, Pooled<float> dy) {
    mask.apply(dy.data(), dy.data(), y.size());
    x->gradient.add(std::move(dy));
  });
}

}  // namespace nextword::nn
