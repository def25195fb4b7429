// The gradients are found with the loss, while each chunk's probabilities are still in cache.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/copy.h"
#include "kernels/output_layer.h"
#include "kernels/softmax.h"
#include "nn/ops.h"

namespace nextword::nn {
namespace {

// The hidden vectors, the weights, the bias and the outside logits, with room for their gradients.
struct Arguments {
  Arguments(const Tensor& hidden, const Tensor& weights, const Tensor& bias, const Tensor& outside,
            Ids targets)
      : tensors{hidden, weights, bias, outside},
        training(recorded({hidden, weights, bias, outside})),
        tokens(hidden->rows()) {
    if (weights->rank() != 2 || bias->shape() != Shape{weights->rows()}) {
      fail("the weights must be (classes, width) and the bias (classes,), not ",
           describe(weights->shape()), " and ", describe(bias->shape()));
    }
    require(std::ssize(targets) == tokens && tokens > 0 && (!outside || outside->size() == tokens),
            targets.size(), " targets for ", tokens, " hidden vectors");
    for (int i = 0; training && i < 4; ++i) {
      if (tensors[i]) d[i] = Pooled<float>(tensors[i]->size());
    }
  }

  float scale() const { return 1 / static_cast<float>(tokens); }

  OutputLoss finish(const Tensor& log_probs) && {
    const Tensor loss = make_tensor({});
    const double total = std::accumulate(log_probs->data(), log_probs->data() + tokens, 0.0);
    *loss->data() = static_cast<float>(-total / static_cast<double>(tokens));
    record(loss, {tensors.begin(), tensors.end()},
           [inputs = tensors, found = std::move(d)](const Variable&, Pooled<float> dy) mutable {
             for (int i = 0; i < 4; ++i) pass_scaled(inputs[i], std::move(found[i]), dy[0]);
           });
    return {loss, log_probs};
  }

  std::array<Tensor, 4> tensors;
  bool training;
  Index tokens;
  std::array<Pooled<float>, 4> d{};
};

}  // namespace

OutputLoss output_loss(const Tensor& hidden, const Tensor& weights, const Tensor& bias, Ids targets,
                       const Tensor& outside) {
  Arguments a(hidden, weights, bias, outside, targets);
  const Tensor log_probs = make_tensor({a.tokens});
  const kernels::OutputGradients d{a.d[0].data(), a.d[1].data(), a.d[2].data(), a.scale()};
  kernels::output_layer({hidden->matrix(), weights->matrix(), bias->data(), targets,
                         context().precision, data_or_null(outside)},
                        log_probs->data(), a.training ? &d : nullptr, context().threads);
  for (Index i = 0; i < a.d[3].size(); ++i) {
    a.d[3][i] = targets[i] == kernels::kOutside ? d.scale * std::expm1(log_probs->data()[i]) : 0;
  }
  return std::move(a).finish(log_probs);
}

// The tokens are sorted by class, and each class is an output layer of its own.
OutputLoss loss_within_classes(const Tensor& hidden, const Tensor& weights, const Tensor& bias,
                               Ids targets, Ids bounds) {
  Arguments a(hidden, weights, bias, nullptr, targets);
  const Index words = weights->rows(), width = hidden->cols();
  require(width == weights->cols(), "the hidden vectors have ", width,
          " elements, but the weights' rows have ", weights->cols());
  require(bounds.size() > 1 && bounds.front() == 0 && bounds.back() == words &&
              std::ranges::is_sorted(bounds),
          "the classes' bounds must rise from 0 to ", words);
  for (const std::int32_t target : targets) kernels::check_target(target, words);

  std::vector<Index> order(a.tokens);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index token) { return targets[token]; });
  const Tensor log_probs = make_tensor({a.tokens});
  const Pooled<float> vectors(hidden->size()), d_vectors(a.d[0].size()), scores(a.tokens);
  std::vector<std::int32_t> places(a.tokens);  // of the targets, within their classes
  const auto for_tokens = [&](const auto& body) {
    parallel_for(a.tokens, ceil_div(kernels::kStreamGrain, width + 1), context().threads,
                 [&](Index begin, Index end) {
                   for (Index i = begin; i < end; ++i) body(i, order[i]);
                 });
  };
  for_tokens([&](Index i, Index token) {
    std::copy_n(hidden->data() + token * width, width, &vectors[i * width]);
  });

  for (Index c = 1, begin = 0, end = 0; c < std::ssize(bounds); ++c, begin = end) {
    const Index first = bounds[c - 1], size = bounds[c] - first;
    for (; end < a.tokens && targets[order[end]] < bounds[c]; ++end) {
      places[end] = targets[order[end]] - bounds[c - 1];
    }
    kernels::OutputGradients d{};
    if (a.training) {
      d = {d_vectors.data() + begin * width, &a.d[1][first * width], &a.d[2][first], a.scale()};
    }
    if (end > begin) {
      kernels::output_layer({{&vectors[begin * width], end - begin, width},
                             weights->matrix().row_range(first, size),
                             bias->data() + first,
                             std::span(places).subspan(begin, end - begin),
                             context().precision},
                            &scores[begin], a.training ? &d : nullptr, context().threads);
    } else if (a.training) {
      std::fill_n(d.weights, size * width, 0.0f);
      std::fill_n(d.bias, size, 0.0f);
    }
  }
  for_tokens([&](Index i, Index token) {
    log_probs->data()[token] = scores[i];
    if (a.training) std::copy_n(&d_vectors[i * width], width, &a.d[0][token * width]);
  });
  return std::move(a).finish(log_probs);
}

}  // namespace nextword::nn
