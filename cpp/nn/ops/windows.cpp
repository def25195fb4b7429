// Unfolding and pooling: the ops over windows of a sequence.
#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/copy.h"
#include "kernels/lanes.h"
#include "nn/ops.h"

namespace nextword::nn {
namespace {

using kernels::for_lanes;
using kernels::load;
using kernels::store;
using V = kernels::Vector<float>;

// The steps of one window that exist: `count` of them, from its k = `skipped` on.
struct Window {
  Index number;  // over the whole batch
  Index at;      // where the first of them is in the input
  Index skipped, count;
};

class Sliding {
 public:
  Sliding(const Tensor& x, Windows windows) : w_(windows) {
    if (x->rank() != 3) fail("expected (batch, steps, channels), not ", describe(x->shape()));
    constexpr Index kLimit = Index{1} << 30;
    require(std::min({w_.size, w_.stride, w_.dilation}) > 0 &&
                std::min(w_.count, w_.padding) >= 0 &&
                std::max({w_.count, w_.size, w_.stride, w_.dilation, w_.padding}) < kLimit,
            "a window's size, stride and dilation must be positive, and below ", kLimit);
    batch = x->shape()[0], steps = x->shape()[1], channels = x->shape()[2];
    pitch = w_.dilation * channels;
  }

  // Calls body(window) for each. A worker takes whole sequences, since windows overlap; and first
  // clears their part of `gradient`, if that is given.
  template <typename Body>
  void for_each(const Body& body, float* gradient = nullptr) const {
    const Index grain = ceil_div(kernels::kStreamGrain, w_.count * w_.size * channels + 1);
    parallel_for(batch, grain, context().threads, [&](Index begin, Index end) {
      for (Index b = begin; b < end; ++b) {
        if (gradient != nullptr)
          std::fill_n(gradient + b * steps * channels, steps * channels, 0.0f);
        for (Index i = 0; i < w_.count; ++i) {
          const Index start = i * w_.stride - w_.padding;
          Index first = 0, last = w_.size;
          while (first < last && start + first * w_.dilation < 0) ++first;
          while (first < last && start + (last - 1) * w_.dilation >= steps) --last;
          const Index step = b * steps + start + first * w_.dilation;
          body(Window{b * w_.count + i, step * channels, first, last - first});
        }
      }
    });
  }

  Index batch, steps, channels;
  Index pitch;  // from one step of a window to the next

 private:
  Windows w_;
};

void add_scaled(const float* source, float factor, float* target, Index size) {
  for_lanes<float>(size, [=](Index j, int n) {
    store(target + j, load(target + j, n) + factor * load(source + j, n), n);
  });
}

// Each window's steps, folded by combine(so far, next) and then given to finish(total, count).
template <typename Combine, typename Finish>
Tensor pool(const Tensor& x, const Sliding& sliding, Index count, Combine combine, Finish finish) {
  const Tensor result = make_tensor({sliding.batch, count, sliding.channels});
  const Index channels = sliding.channels, pitch = sliding.pitch;
  sliding.for_each([=, in = x->data(), out = result->data()](Window w) {
    require(w.count > 0, "a pooling window holds no step of the sequence");
    float* total = out + w.number * channels;
    for (Index k = 0; k < w.count; ++k) {  // a step at a time, to read memory in order
      for_lanes<float>(channels, [&](Index j, int n) {
        V value = load(in + w.at + k * pitch + j, n);
        if (k > 0) value = combine(load(total + j, n), value);
        store(total + j, k + 1 == w.count ? finish(value, w.count) : value, n);
      });
    }
  });
  return result;
}

}  // namespace

Tensor unfold(const Tensor& x, Windows windows) {
  const Sliding sliding(x, windows);
  const Index channels = sliding.channels, pitch = sliding.pitch, width = windows.size * channels;
  const Tensor result = make_tensor({sliding.batch, windows.count, width});
  sliding.for_each([=, in = x->data(), out = result->data()](Window w) {
    float* row = out + w.number * width;
    if (w.count < windows.size) std::fill_n(row, width, 0.0f);
    for (Index k = 0; k < w.count; ++k) {
      const float* step = in + w.at + k * pitch;
      float* place = row + (w.skipped + k) * channels;
      for_lanes<float>(channels, [=](Index j, int n) { store(place + j, load(step + j, n), n); });
    }
  });

  return record(result, {x}, [=](const Variable&, Pooled<float> dy) {
    contribute(x, [&](float* dx) {
      const auto fold = [&](Window w) {
        const float* row = dy.data() + w.number * width + w.skipped * channels;
        for (Index k = 0; k < w.count; ++k)
          add_scaled(row + k * channels, 1, dx + w.at + k * pitch, channels);
      };
      sliding.for_each(fold, dx);
    });
  });
}

Tensor max_pool(const Tensor& x, Windows windows) {
  const Sliding sliding(x, windows);
  const Tensor result = pool(
      x, sliding, windows.count,
      [](V top, V next) { return top >= next  ? top
                                 : top == top ? next
                                              : top; },
      [](V top, Index) { return top; });

  // The first step that equals the maximum takes the gradient.
  return record(result, {x}, [=](const Variable& y, Pooled<float> dy) {
    contribute(x, [&](float* dx) {
      const Index channels = sliding.channels;
      const auto route = [=, in = x->data(), out = y.data(), d = dy.data()](Window w) {
        const float* top = out + w.number * channels;
        float* left = d + w.number * channels;
        for (Index k = 0, at = w.at; k < w.count; ++k, at += sliding.pitch) {
          for_lanes<float>(channels, [=](Index j, int n) {
            const V unclaimed = load(left + j, n);
            const auto won = load(in + at + j, n) == load(top + j, n);
            store(dx + at + j, load(dx + at + j, n) + (won ? unclaimed : V{}), n);
            store(left + j, won ? V{} : unclaimed, n);
          });
        }
      };
      sliding.for_each(route, dx);
    });
  });
}

Tensor mean_pool(const Tensor& x, Windows windows) {
  const Sliding sliding(x, windows);
  const Tensor result = pool(
      x, sliding, windows.count, [](V sum, V next) { return sum + next; },
      [](V sum, Index count) { return sum * (1 / static_cast<float>(count)); });

  return record(result, {x}, [=](const Variable&, Pooled<float> dy) {
    contribute(x, [&](float* dx) {
      const auto spread = [&](Window w) {
        for (Index k = 0; k < w.count; ++k) {
          add_scaled(dy.data() + w.number * sliding.channels, 1 / static_cast<float>(w.count),
                     dx + w.at + k * sliding.pitch, sliding.channels);
        }
      };
      sliding.for_each(spread, dx);
    });
  });
}

}  // namespace nextword::nn
