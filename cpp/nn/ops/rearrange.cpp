// Ops that only move elements, and the sum, which is broadcasting run backwards.
#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/copy.h"
#include "kernels/lanes.h"
#include "nn/ops.h"

namespace nextword::nn {
namespace {

// Where each element of a contiguous array lies in another.
class View {
 public:
  // Axes that follow on from each other are joined, so that runs are as long as they can be.
  View(const Shape& shape, const Shape& strides, Index offset) : offset_(offset) {
    for (std::size_t i = 0; i < shape.size(); ++i) {
      if (shape[i] == 1) continue;
      if (!axes_.empty() && axes_.back().stride == shape[i] * strides[i]) {
        axes_.back() = {axes_.back().size * shape[i], strides[i]};
      } else {
        axes_.push_back({shape[i], strides[i]});
      }
    }
    size_ = element_count(shape);
    if (!axes_.empty()) {
      run_ = axes_.back();
      axes_.pop_back();
    }
  }

  // out[i] = source[place of i]
  void gather(const float* source, float* out) const {
    for_runs(context().threads, [=, run = run_](Index at, Index place) {
      if (run.stride == 1) {
        std::copy_n(source + place, run.size, out + at);
      } else if (run.stride == 0) {
        std::fill_n(out + at, run.size, source[place]);
      } else {
        for (Index i = 0; i < run.size; ++i) out[at + i] = source[place + i * run.stride];
      }
    });
  }

  // target[place of i] = values[i], for a view whose places are distinct.
  void place(const float* values, float* target) const {
    for_runs(context().threads, [=, run = run_](Index at, Index place) {
      if (run.stride == 1) {
        std::copy_n(values + at, run.size, target + place);
      } else {
        for (Index i = 0; i < run.size; ++i) target[place + i * run.stride] = values[at + i];
      }
    });
  }

  // target[j] = the sum of the values whose place is j. Places repeat only along strides of 0.
  void scatter(const float* values, float* target, Index target_size) const {
    const bool shared = std::ranges::count(axes_, 0, &Axis::stride) > 0;
    const bool distinct = !shared && run_.stride != 0;
    if (!distinct || size_ != target_size) std::fill_n(target, target_size, 0.0f);
    if (distinct) return place(values, target);
    for_runs(shared ? 1 : context().threads, [=, run = run_](Index at, Index place) {
      if (run.stride == 0) {
        target[place] += total(values + at, run.size);
      } else {
        for (Index i = 0; i < run.size; ++i) target[place + i * run.stride] += values[at + i];
      }
    });
  }

 private:
  struct Axis {
    Index size, stride;
  };

  // By halves, so that rounding errors grow with the logarithm of the size.
  static float total(const float* values, Index size) {
    if (size > 1024) return total(values, size / 2) + total(values + size / 2, size - size / 2);
    kernels::Vector<float> sum{};
    kernels::for_lanes<float>(size, [&](Index i, int n) { sum += kernels::load(values + i, n); });
    return kernels::sum_lanes(sum);
  }

  // Calls body(index, place) for the first element of each run.
  template <typename Body>
  void for_runs(int threads, const Body& body) const {
    if (size_ == 0) return;
    const Index grain = ceil_div(kernels::kStreamGrain, run_.size + 16);
    parallel_for(size_ / run_.size, grain, threads, [&](Index begin, Index end) {
      for (Index run = begin; run < end; ++run) {
        Index place = offset_, rest = run;
        for (auto axis = axes_.rbegin(); axis != axes_.rend(); ++axis) {
          place += rest % axis->size * axis->stride;
          rest /= axis->size;
        }
        body(run * run_.size, place);
      }
    });
  }

  std::vector<Axis> axes_;
  Axis run_{1, 1};
  Index offset_, size_;
};

// The strides with which an array of shape `from` reads as one of shape `to`.
Shape broadcast_strides(const Shape& from, const Shape& to) {
  Shape strides(to.size(), 0);
  Index stride = 1;
  for (std::size_t back = 1; back <= from.size(); ++back) {
    const Index size = from[from.size() - back];
    if (back > to.size() || (size != 1 && size != to[to.size() - back])) {
      fail("cannot broadcast ", describe(from), " to ", describe(to));
    }
    strides[to.size() - back] = size == 1 ? 0 : stride;
    stride *= size;
  }
  return strides;
}

}  // namespace

Tensor reshape(const Tensor& x, Shape shape) {
  return record(std::make_shared<Variable>(x, std::move(shape)), {x},
                [=](const Variable&, Pooled<float> dy) { x->gradient.add(std::move(dy)); });
}

Tensor rearrange(const Tensor& x, Shape shape, Shape strides, Index offset) {
  require(shape.size() == strides.size(), strides.size(), " strides for ", shape.size(), " axes");
  Index lowest = offset, highest = offset;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    (strides[i] < 0 ? lowest : highest) += (shape[i] - 1) * strides[i];
  }
  const View view(shape, strides, offset);
  const Tensor result = make_tensor(std::move(shape));
  require(result->size() == 0 || (lowest >= 0 && highest < x->size()), "the view reaches from ",
          lowest, " to ", highest, " in a tensor of ", x->size(), " elements");
  view.gather(x->data(), result->data());

  return record(result, {x}, [=](const Variable&, Pooled<float> dy) {
    contribute(x, [&](float* dx) { view.scatter(dy.data(), dx, x->size()); });
  });
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  return x->shape() == shape ? x : rearrange(x, shape, broadcast_strides(x->shape(), shape), 0);
}

Tensor sum_to(const Tensor& x, const Shape& shape) {
  const View view(x->shape(), broadcast_strides(shape, x->shape()), 0);
  const Tensor result = make_tensor(shape);
  view.scatter(x->data(), result->data(), result->size());

  return record(result, {x}, [=](const Variable&, Pooled<float> dy) {
    contribute(x, [&](float* dx) { view.gather(dy.data(), dx); });
  });
}

Tensor concatenate(const std::vector<Tensor>& parts, Index axis) {
  require(!parts.empty() && std::ranges::count(parts, nullptr) == 0, "nothing to concatenate");
  Shape shape = parts[0]->shape();
  axis = parts[0]->checked_axis(axis);
  Index length = 0;
  for (const Tensor& part : parts) {
    if (part->rank() == std::ssize(shape)) length += shape[axis] = part->shape()[axis];
    if (part->shape() != shape) {
      fail("cannot join ", describe(parts[0]->shape()), " and ", describe(part->shape()),
           " along axis ", axis);
    }
  }
  shape[axis] = length;
  const Index rows = std::max<Index>(element_count({shape.begin(), shape.begin() + axis}), 1);
  const Tensor result = make_tensor(shape);

  // Calls body(part, its view of the whole) for each part.
  const auto for_parts = [parts, rows, width = result->size() / rows](const auto& body) {
    Index first = 0;
    for (const Tensor& part : parts) {
      body(part, View({rows, part->size() / rows}, {width, 1}, first));
      first += part->size() / rows;
    }
  };
  for_parts(
      [&](const Tensor& part, const View& view) { view.place(part->data(), result->data()); });

  return record(result, parts, [=](const Variable&, Pooled<float> dy) {
    for_parts([&](const Tensor& part, const View& view) {
      contribute(part, [&](float* dx) { view.gather(dy.data(), dx); });
    });
  });
}

}  // namespace nextword::nn
