#include "nn/optimizer.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/functions.h"

namespace nextword::nn {
namespace {

using kernels::for_lanes;
using kernels::load;
using kernels::store;
using V = kernels::Vector<float>;

constexpr Index kGrain = 1 << 14;
constexpr Index kBlock = 1024;  // what workers share out: whole cache lines

double sum_of_squares(const float* values, Index size) {
  std::vector<float> sums(ceil_div(size, kGrain));
  parallel_for(std::ssize(sums), 2, context().threads, [&](Index begin, Index end) {
    for (Index block = begin; block < end; ++block) {
      V sum{}, other{};  // two, to hide the addition's latency
      for_lanes<float>(std::min(kGrain, size - block * kGrain), [&](Index i, int n) {
        const V value = load(values + block * kGrain + i, n);
        sum += value * value;
        std::swap(sum, other);
      });
      sums[block] = kernels::sum_lanes(sum + other);
    }
  });
  double total = 0;
  for (const float sum : sums) total += sum;
  return total;
}

float shrinkage(double sum_of_squares, float max_norm) {
  const double norm = std::sqrt(sum_of_squares);
  return max_norm > 0 && norm > max_norm ? static_cast<float>(max_norm / norm) : 1;
}

// Calls body(first, count, values) on runs that cover [begin, end); `values` is null for zeros.
void for_runs(const Gradient& gradient, Index begin, Index end,
              FunctionRef<void(Index, Index, const float*)> body) {
  if (!gradient.sparse()) return body(begin, end - begin, gradient.values() + begin);
  const auto rows = gradient.rows();
  const Index width = gradient.width();
  for (auto row = std::ranges::lower_bound(rows, begin / width);
       row != rows.end() && *row * width < end; ++row) {
    const Index first = std::max(begin, *row * width), last = std::min(end, (*row + 1) * width);
    if (first > begin) body(begin, first - begin, nullptr);
    body(first, last - first, gradient.values() + (row - rows.begin() - *row) * width + first);
    begin = last;
  }
  if (begin < end) body(begin, end - begin, nullptr);
}

}  // namespace

Optimizer::Optimizer(std::vector<Tensor> parameters, std::vector<float> decays,
                     OptimizerSettings settings)
    : settings_(settings) {
  require(parameters.size() == decays.size(), decays.size(), " decays for ", parameters.size(),
          " parameters");
  const bool has_mean = settings.rule >= Rule::kAdam || settings.momentum > 0;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    require(wants_gradient(parameters[i]) && !parameters[i]->node, "parameter ", i,
            " is not a tensor that was made with requires_grad=True");
    require(std::ranges::count(parameters, parameters[i]) == 1, "parameter ", i, " is given twice");
    const Index size = parameters[i]->size();
    slots_.push_back(
        {parameters[i], decays[i], Buffer<float>(has_mean ? size : 0, 0.0f),
         Buffer<float>(settings.rule == Rule::kSgd ? 0 : size, settings.first_square)});
  }
}

void Optimizer::clip() {
  if (settings_.max_norm == 0 && settings_.max_total_norm == 0) return;
  double total = 0;
  for (Slot& slot : slots_) {
    const Gradient& gradient = slot.parameter->gradient;
    const double squares = sum_of_squares(gradient.values(), gradient.size());
    slot.scale = shrinkage(squares, settings_.max_norm);
    total += squares * slot.scale * slot.scale;
  }
  for (Slot& slot : slots_) slot.scale *= shrinkage(total, settings_.max_total_norm);
}

void Optimizer::update(Slot& slot, Index begin, Index end, float rate) const {
  const OptimizerSettings s = settings_;
  const float kept = 1 - rate * slot.decay, scale = slot.scale;
  const float limit = s.max_value > 0 ? s.max_value : std::numeric_limits<float>::infinity();
  float *weights = slot.parameter->data(), *mean = slot.mean.data(), *square = slot.square.data();
  const bool has_mean = !slot.mean.empty();
  const bool idle_at_zero = s.lazy || (slot.decay == 0 && !has_mean && s.rule != Rule::kRmsprop);

  // weight = kept * weight - change(position, lanes, gradient)
  const auto apply = [&](auto change) {
    for_runs(slot.parameter->gradient, begin, end, [=](Index first, Index count, const float* g) {
      if (g == nullptr && idle_at_zero) return;
      for_lanes<float>(count, [=](Index i, int n) {
        V gradient = g == nullptr ? V{} : load(g + i, n) * scale;
        gradient = gradient > limit ? limit : gradient < -limit ? -limit : gradient;
        const V step = change(first + i, n, gradient);
        store(weights + first + i, kept * load(weights + first + i, n) - step, n);
      });
    });
  };
  // Returns state = memory * state + addend.
  const auto blend = [](float* state, int n, float memory, V addend) {
    const V value = memory * load(state, n) + addend;
    store(state, value, n);
    return value;
  };
  const auto with_momentum = [=](Index at, int n, V step) {
    if (!has_mean) return step;
    const V velocity = blend(mean + at, n, s.momentum, step);
    return s.nesterov ? s.momentum * velocity + step : velocity;
  };

  switch (s.rule) {
    case Rule::kSgd:
      return apply([=](Index at, int n, V g) { return with_momentum(at, n, rate * g); });
    case Rule::kAdagrad:
    case Rule::kRmsprop: {
      const float memory = s.rule == Rule::kAdagrad ? 1 : s.memory;
      const float gain = s.rule == Rule::kAdagrad ? 1 : 1 - s.memory;
      return apply([=](Index at, int n, V g) {
        const V size = kernels::sqrt(blend(square + at, n, memory, gain * g * g) + s.epsilon);
        return with_momentum(at, n, rate * g / size);
      });
    }
    case Rule::kAdam: {  // Kingma and Ba 2015, in the form that ends their section 2
      const double correction = std::sqrt(1 - std::pow(s.memory, slot.steps));
      const auto alpha =
          static_cast<float>(rate * correction / (1 - std::pow(s.momentum, slot.steps)));
      const auto epsilon = static_cast<float>(s.epsilon * (s.keras_epsilon ? 1 : correction));
      return apply([=](Index at, int n, V g) {
        const V m = blend(mean + at, n, s.momentum, (1 - s.momentum) * g);
        const V v = blend(square + at, n, s.memory, (1 - s.memory) * g * g);
        return alpha * m / (kernels::sqrt(v) + epsilon);
      });
    }
    case Rule::kAnchored:
      return apply([=](Index at, int n, V g) {
        const V size = load(square + at, n), drift = load(weights + at, n) - load(mean + at, n);
        const V pull = kernels::minimum(s.momentum * size, kernels::broadcast(1.0f));
        return rate * g / (size + s.epsilon) + pull * drift;
      });
  }
}

void Optimizer::step(float rate) {
  std::vector<Tensor> parameters;
  for (const Slot& slot : slots_) parameters.push_back(slot.parameter);
  const Locks locks(std::move(parameters));
  clip();
  for (Slot& slot : slots_) {
    if (slot.parameter->gradient.empty()) continue;
    ++slot.steps;
    const Index size = slot.parameter->size();
    const Gradient& gradient = slot.parameter->gradient;
    if (settings_.lazy && gradient.sparse()) {  // the rows are uneven, so they are what is shared
      const auto rows = gradient.rows();
      const Index width = gradient.width();
      parallel_for(std::ssize(rows), kGrain / width, context().threads,
                   [&](Index first, Index last) {
                     update(slot, rows[first] * width, (rows[last - 1] + 1) * width, rate);
                   });
    } else {
      parallel_for(ceil_div(size, kBlock), kGrain / kBlock, context().threads,
                   [&](Index first, Index last) {
                     update(slot, first * kBlock, std::min(last * kBlock, size), rate);
                   });
    }
    slot.parameter->gradient.clear();
  }
}

}  // namespace nextword::nn
