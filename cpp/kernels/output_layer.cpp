// Tokens are taken a chunk at a time, and words a tile at a time. A tile's logits are laid out
// words x tokens, which has two gains: the weights, by far the largest operand, are always the
// left-hand side and so are never packed; and the softmax runs down columns, a token to a lane,
// with no sums across a vector. Each worker owns a range of tiles, and with it those rows of the
// weights and of their gradient.
#include "kernels/output_layer.h"

#include <limits>
#include <vector>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/copy.h"
#include "kernels/functions.h"
#include "kernels/matmul.h"
#include "kernels/panels.h"
#include "kernels/softmax.h"

namespace nextword::kernels {
namespace {

using V = Vector<float>;
constexpr int kStep = kLanes<float>;
constexpr Index kTileWords = 192;
constexpr Index kMaxChunkTokens = 512;
constexpr Index kMaxChunkBytes = 64 << 20;

// A run of tokens against all the words.
class Chunk {
 public:
  Chunk(const OutputLayer& layer, bool training, int threads)
      : layer_(layer),
        training_(training),
        threads_(threads),
        tokens_(layer.hidden.rows),
        width_(layer.hidden.cols),
        padded_(round_up(tokens_, kStep)),
        stride_(padded_ % 256 == 0 ? padded_ + kStep : padded_),  // spreads rows over cache sets
        tiles_(ceil_div(layer.weights.rows, kTileWords)),
        parts_(std::clamp<Index>(layer.weights.rows * width_ * padded_ / kProductGrain, 1,
                                 std::min<Index>(tiles_, worker_count(threads)))),
        exponentials_((training ? tiles_ : parts_) * kTileWords * stride_),
        maxima_(tiles_ * padded_),
        sums_(tiles_ * padded_),
        normalisers_(padded_) {}

  void forward(float* log_probs) {
    const Panels<float> hidden(layer_.hidden.transposed(), layer_.weights.rows, layer_.precision);
    for_tiles([&](Index part, Index tile, bool) {
      const Matrix<float> logits = tile_of(tile, training_ ? tile : part);
      hidden.multiply(weights_of(tile), logits.col_range(0, tokens_));
      copy<float>({}, logits.col_range(tokens_, padded_ - tokens_));
      for_targets(tile, [&](Index word, Index token) {
        log_probs[token] = logits(word, token) + layer_.bias[tile * kTileWords + word];
      });
      exponentiate(tile, logits);
    });
    std::fill_n(normalisers_.data(), padded_, std::numeric_limits<float>::lowest());
    for (Index token = 0; token < tokens_; ++token) {
      if (layer_.targets[token] != kOutside) continue;
      log_probs[token] = normalisers_[token] = layer_.outside_logits[token];
    }
    merge_tiles();
    for (Index token = 0; token < tokens_; ++token) log_probs[token] -= normalisers_[token];
  }

  // d logit = scale * (p - [word is the target]). Adds to the weights' and the bias's gradients
  // unless this chunk is the first.
  void backward(const OutputGradients& gradients, bool first) {
    const float scale = gradients.scale;
    const Panels<float> hidden(layer_.hidden, layer_.weights.rows, layer_.precision);
    const Pooled<float> partial(parts_ * width_ * stride_);  // each worker's d hidden, transposed
    const auto partial_of = [&](Index part) {
      return Matrix<float>(&partial[part * width_ * stride_], width_, padded_, stride_);
    };
    for_tiles([&](Index part, Index tile, bool opens_part) {
      const Matrix<float> d_logits = tile_of(tile, tile);
      float* d_bias = gradients.bias + tile * kTileWords;
      if (first) std::fill_n(d_bias, d_logits.rows, 0.0f);
      normalise(tile, d_logits, scale, d_bias);
      for_targets(tile, [&](Index word, Index token) {
        d_logits(word, token) -= scale;
        d_bias[word] -= scale;
      });
      const Matrix<float> d_weights(gradients.weights + tile * kTileWords * width_, d_logits.rows,
                                    width_);
      hidden.multiply(d_logits.col_range(0, tokens_), d_weights,
                      first ? Matrix<float>() : d_weights);
      Panels<float>(d_logits, 0, layer_.precision)
          .multiply(weights_of(tile).transposed(), partial_of(part),
                    opens_part ? Matrix<float>() : partial_of(part));
    });
    const Matrix<float> d_hidden(gradients.hidden, tokens_, width_);
    const Index grain = ceil_div(kStreamGrain, parts_ * padded_ * kStep);
    parallel_for(ceil_div(width_, kStep), grain, threads_, [&](Index begin, Index end) {
      const Index row = begin * kStep, rows = std::min(end * kStep, width_) - row;
      for (Index part = 1; part < parts_; ++part) {
        for (Index i = row; i < row + rows; ++i) {
          add(partial_of(part).row(i), partial_of(0).row(i), padded_, 1);
        }
      }
      copy<float>(partial_of(0).block(row, 0, rows, tokens_).transposed(),
                  d_hidden.col_range(row, rows));
    });
  }

 private:
  Matrix<const float> weights_of(Index tile) const {
    const Index first = tile * kTileWords;
    return layer_.weights.row_range(first, std::min(kTileWords, layer_.weights.rows - first));
  }

  Matrix<float> tile_of(Index tile, Index slot) const {
    return {&exponentials_[slot * kTileWords * stride_], weights_of(tile).rows, padded_, stride_};
  }

  // Calls body(part, tile, whether the tile is its part's first).
  void for_tiles(FunctionRef<void(Index, Index, bool)> body) const {
    parallel_for(parts_, 1, threads_, [&](Index begin, Index end) {
      for (Index part = begin; part < end; ++part) {
        const Index first = tiles_ * part / parts_, last = tiles_ * (part + 1) / parts_;
        for (Index tile = first; tile < last; ++tile) body(part, tile, tile == first);
      }
    });
  }

  // Calls body(word within the tile, token) for the tokens whose target is in the tile.
  template <typename Body>
  void for_targets(Index tile, const Body& body) const {
    for (Index token = 0; token < tokens_; ++token) {
      const Index word = layer_.targets[token] - tile * kTileWords;
      if (word >= 0 && word < kTileWords) body(word, token);
    }
  }

  // logits = exp(logits + bias - the tile's maximum), noting each token's maximum and sum.
  [[gnu::flatten]] void exponentiate(Index tile, Matrix<float> logits) const {
    float *maxima = &maxima_[tile * padded_], *sums = &sums_[tile * padded_];
    const float* bias = layer_.bias + tile * kTileWords;
    const Index padded = padded_;
    std::fill_n(maxima, padded, std::numeric_limits<float>::lowest());
    std::fill_n(sums, padded, 0.0f);
    for (Index word = 0; word < logits.rows; ++word) {
      const float* row = logits.row(word);
      const float shift = bias[word];
      for (Index j = 0; j < padded; j += kStep) {
        store(maxima + j, maximum(load(row + j) + shift, load(maxima + j)));
      }
    }
    for (Index word = 0; word < logits.rows; ++word) {
      float* row = logits.row(word);
      const float shift = bias[word];
      for (Index j = 0; j < padded; j += kStep) {
        const V value = exp(load(row + j) + shift - load(maxima + j));
        store(row + j, value);
        store(sums + j, load(sums + j) + value);
      }
    }
  }

  // normaliser = log(exp(normaliser) + the sum over tiles of sum * exp(maximum))
  void merge_tiles() const {
    parallel_for(padded_ / kStep, ceil_div(1024, tiles_), threads_, [&](Index begin, Index end) {
      for (Index j = begin * kStep; j < end * kStep; j += kStep) {
        V top = load(&normalisers_[j]);
        for (Index t = 0; t < tiles_; ++t) top = maximum(top, load(&maxima_[t * padded_ + j]));
        V sum = exp(load(&normalisers_[j]) - top);
        for (Index t = 0; t < tiles_; ++t) {
          sum += load(&sums_[t * padded_ + j]) * exp(load(&maxima_[t * padded_ + j]) - top);
        }
        store(&normalisers_[j], top + log(sum));
      }
    });
  }

  // Turns a tile's exponentials into scale * p, and adds each word's total to d_bias.
  void normalise(Index tile, Matrix<float> values, float scale, float* d_bias) const {
    float* factors = &maxima_[tile * padded_];
    const Index padded = padded_;
    for_lanes<float>(tokens_, [&](Index j, int n) {
      const V factor = scale * exp(load(factors + j) - load(&normalisers_[j]));
      store(factors + j, keep_first(factor, n, 0.0f));
    });
    for (Index word = 0; word < values.rows; ++word) {
      float* row = values.row(word);
      V total{};
      for (Index j = 0; j < padded; j += kStep) {
        const V value = load(row + j) * load(factors + j);
        store(row + j, value);
        total += value;
      }
      d_bias[word] += sum_lanes(total);
    }
  }

  OutputLayer layer_;
  bool training_;
  int threads_;
  Index tokens_, width_, padded_, stride_, tiles_, parts_;
  Pooled<float> exponentials_, maxima_, sums_, normalisers_;
};

Index chunk_tokens(const OutputLayer& layer, Index tokens, bool training) {
  constexpr Index kPanel = Panels<float>::kWidth, kSize = sizeof(float);
  const Index depth = std::clamp<Index>(layer.hidden.cols / packing(layer.precision), 1, kMaxDepth);
  Index most = cache_budget_bytes() / (kSize * depth);
  if (training) most = std::min(most, kMaxChunkBytes / (kSize * layer.weights.rows));
  most = std::clamp<Index>(most, 128, kMaxChunkTokens) / kPanel * kPanel;
  return even_block(tokens, most, kStep);
}

// Tokens [begin, end), with the weights' and the bias's gradients going to `sums`.
void run_tokens(const OutputLayer& layer, Index begin, Index end, float* log_probs,
                const OutputGradients* sums, int threads) {
  const Index step = chunk_tokens(layer, end - begin, sums != nullptr);
  for (Index at = begin; at < end; at += step) {
    const Index count = std::min(step, end - at);
    Chunk chunk({layer.hidden.row_range(at, count), layer.weights, layer.bias,
                 layer.targets.subspan(at, count), layer.precision,
                 layer.outside_logits ? layer.outside_logits + at : nullptr},
                sums != nullptr, threads);
    chunk.forward(log_probs + at);
    if (sums == nullptr) continue;
    chunk.backward({sums->hidden + at * layer.hidden.cols, sums->weights, sums->bias, sums->scale},
                   at == begin);
  }
}

}  // namespace

void output_layer(const OutputLayer& layer, float* log_probs, const OutputGradients* gradients,
                  int threads) {
  const Index tokens = layer.hidden.rows, words = layer.weights.rows, width = layer.weights.cols;
  require(layer.hidden.cols == width, "the hidden vectors have ", layer.hidden.cols,
          " elements, but the weights' rows have ", width);
  require(std::ssize(layer.targets) == tokens && tokens > 0, layer.targets.size(), " targets for ",
          tokens, " hidden vectors");
  for (const std::int32_t target : layer.targets) {
    if (target != kOutside || layer.outside_logits == nullptr) check_target(target, words);
  }

  // With too few tiles to go round, workers share out the tokens, and their gradients are added.
  const Index workers = worker_count(threads);
  const Index most_groups = std::min(tokens / kStep, tokens * words * width / kProductGrain);
  const Index groups = std::min(workers, most_groups);
  const Index tile_count = ceil_div(words, kTileWords);
  if (groups < 2 || tile_count >= std::min(4 * workers, 2 * groups + 4)) {
    return run_tokens(layer, 0, tokens, log_probs, gradients, threads);
  }
  const Index size = words * (width + 1);
  const Pooled<float> extra(gradients != nullptr ? (groups - 1) * size : 0);
  parallel_for(groups, 1, threads, [&](Index begin, Index end) {
    for (Index group = begin; group < end; ++group) {
      OutputGradients own = gradients != nullptr ? *gradients : OutputGradients{};
      if (gradients != nullptr && group > 0) {
        own.bias = &extra[(group - 1) * size];
        own.weights = own.bias + words;
      }
      run_tokens(layer, tokens * group / groups, tokens * (group + 1) / groups, log_probs,
                 gradients != nullptr ? &own : nullptr, 1);
    }
  });
  for (Index at = 0; at < extra.size(); at += size) {
    add(&extra[at], gradients->bias, words, threads);
    add(&extra[at + words], gradients->weights, words * width, threads);
  }
}

}  // namespace nextword::kernels
