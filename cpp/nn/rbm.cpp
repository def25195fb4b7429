// Each worker owns a slice of the hidden units, so the weights never leave its cache. All that
// passes between cores is each slice's input to the visible units, and their states, as bytes.
#include "nn/rbm.h"

#include <algorithm>
#include <vector>

#include "base/buffer.h"
#include "base/parallel.h"
#include "base/pool.h"
#include "base/random.h"
#include "kernels/activation.h"
#include "kernels/copy.h"
#include "kernels/lanes.h"
#include "kernels/matmul.h"
#include "kernels/sparse_matmul.h"

namespace nextword::nn {
namespace {

using kernels::copy;
using kernels::repeated_row;
using View = kernels::Matrix<float>;
using ConstView = kernels::Matrix<const float>;
using States = kernels::Matrix<std::uint8_t>;

constexpr Index kLanes = simd::kLanes<float>;
constexpr Index kMinSliceUnits = 32;  // for fewer, adding up the slices costs more than it saves
constexpr Index kVisibleBlock = 32, kRowBlock = 32;

// A matrix that starts as zeros.
struct Owned : View {
  Owned() = default;
  Owned(Index height, Index width) : View(nullptr, height, width), storage(height * width, 0.0f) {
    data = storage.data();
  }
  Buffer<float> storage;
};

// A row length of an odd number of vectors, so that a column is spread over the sets of the cache.
Index spread(Index length) { return round_up(length, kLanes) | kLanes; }

// These two take matrices with no gaps between their rows.
void sigmoid(View x) {
  kernels::activate(kernels::Activation::kSigmoid, x.data, x.data, x.rows * x.cols, 1);
}

template <typename T>
void sample(ConstView probabilities, T* states, Random random) {
  const auto key = static_cast<std::uint32_t>(random.bits());
  for (Index i = 0, size = probabilities.rows * probabilities.cols; i < size; ++i) {
    const auto draw = static_cast<int>(scramble(key + static_cast<std::uint32_t>(i)) >> 8);
    states[i] = static_cast<float>(draw) * 0x1p-24f < probabilities.data[i] ? T{1} : T{0};
  }
}

// Some hidden units, padded to whole vectors with units that have no weights and learn none.
class Slice {
 public:
  Slice() = default;
  Slice(const Rbm<float>& rbm, ConstView chains, ConstView mask, Index first, Index units)
      : first_(first),
        units_(units),
        weights_(padded(rbm.weights)),
        bias_(padded({rbm.hidden_bias.data(), 1, rbm.weights.cols})),
        mask_(mask.data ? padded(mask) : Owned()),
        chains_(padded(chains)),
        visible_(kRowBlock, weights_.rows),
        columns_(weights_.rows, spread(2 * chains.rows)),
        hidden_(2 * chains.rows, weights_.cols),
        input_(weights_.rows, chains.rows) {}

  void write_to(const Rbm<float>& rbm, View chains) const {
    const auto write = [&](ConstView part, View whole) {
      copy<float>(part.col_range(0, units_), whole.col_range(first_, units_));
    };
    write(weights_, rbm.weights);
    write(bias_, {rbm.hidden_bias.data(), 1, rbm.weights.cols});
    write(chains_, chains);
  }

  // Both of these return P(h = 1 | v), a row for each v.
  ConstView see_examples(ConstView data, std::span<const Index> batch) {
    const Index count = std::ssize(batch);
    return up(0, count, [&](Index first, View rows) {
      for (Index i = 0; i < rows.rows; ++i) {
        copy<float>(data.row_range(batch[first + i], 1), rows.row_range(i, 1));
      }
      copy<float>(rows.transposed(), columns(count).col_range(first, rows.rows));
    });
  }

  ConstView see_chains(States states) {
    const View chains = columns(states.cols).col_range(states.cols, states.cols);
    for (Index i = 0; i < states.rows; ++i) std::copy_n(states.row(i), states.cols, chains.row(i));
    return up(states.cols, states.cols, [&](Index first, View rows) {
      copy<float>(chains.col_range(first, rows.rows).transposed(), rows);
    });
  }

  void sample_chains(ConstView probabilities, std::uint64_t seed) {
    sample(probabilities, chains_.data, Random(seed, first_));
  }

  // These units' share of W h, with a column for each of `count` chains.
  void down(Index count) {
    kernels::matmul<float>(weights_, chains_.row_range(0, count).transposed(), input(count), 1);
  }
  View input(Index count) const { return {input_.data, input_.rows, count}; }

  // The visible states last seen: a column for each of `count` examples, and then for each chain.
  View columns(Index count) const { return columns_.col_range(0, 2 * count); }

  // W += rate * (v h of the data - v h of the chains), as one product, and c likewise.
  void learn(Index count, float rate) {
    const View hidden = hidden_.row_range(0, 2 * count);
    for (Index i = 0; i < hidden.rows; ++i) {
      const float scale = i < count ? rate : -rate;
      float* const row = hidden.row(i);
      for (Index j = 0; j < units_; ++j) bias_.data[j] += row[j] *= scale;
      std::fill(row + units_, row + hidden.cols, 0.0f);
    }
    kernels::sparse_matmul(columns(count), hidden, weights_, weights_);
    for (Index i = 0; i < mask_.storage.size(); ++i) weights_.data[i] *= mask_.data[i];
  }

 private:
  // sigmoid(c + v W), for rows v that fill(first, rows) supplies a block at a time.
  ConstView up(Index first_row, Index count, FunctionRef<void(Index, View)> fill) {
    for (Index first = 0; first < count; first += kRowBlock) {
      const Index rows = std::min(kRowBlock, count - first);
      const View visible = visible_.row_range(0, rows);
      const View hidden = hidden_.row_range(first_row + first, rows);
      fill(first, visible);
      kernels::sparse_matmul(visible, weights_, hidden, repeated_row(bias_.data, rows, bias_.cols));
      sigmoid(hidden);
    }
    return hidden_.row_range(first_row, count);
  }

  Owned padded(ConstView whole) const {
    Owned part(whole.rows, round_up(units_, kLanes));
    copy<float>(whole.col_range(first_, units_), part.col_range(0, units_));
    return part;
  }

  Index first_ = 0, units_ = 0;
  Owned weights_, bias_, mask_, chains_, visible_, columns_, hidden_, input_;
};

class Trainer {
 public:
  Trainer(const Rbm<float>& rbm, View chains, ConstView mask, const RbmSettings& settings)
      : rbm_(rbm),
        chains_(chains),
        settings_(settings),
        rate_(settings.learning_rate / static_cast<float>(chains.rows)),
        random_(settings.seed),
        states_(rbm.weights.rows * chains.rows) {
    const Index units = rbm.weights.cols, vectors = ceil_div(units, kLanes);
    const Index work = rbm.weights.rows * units * std::max<Index>(chains.rows, 8);
    const Index worthwhile = std::min(work / kernels::kProductGrain, units / kMinSliceUnits);
    slices_.resize(std::clamp<Index>(worthwhile, 1, worker_count(settings.threads)));
    const auto edge = [&](Index i) {
      return std::min(vectors * i / std::ssize(slices_) * kLanes, units);
    };
    share(std::ssize(slices_),
          [&](Index i) { slices_[i] = Slice(rbm, chains, mask, edge(i), edge(i + 1) - edge(i)); });
  }

  // A last, short batch moves the weights as far for each example as a full one does.
  void step(ConstView data, std::span<const Index> batch, Progress& progress) {
    const Index count = std::ssize(batch);
    const States states(states_.data(), data.cols, count);
    for_slices([&, seed = random_.bits()](Slice& slice) {
      const ConstView probabilities = slice.see_examples(data, batch);
      if (!settings_.persistent) slice.sample_chains(probabilities, seed);
      slice.down(count);
    });
    for (Index k = 1; k <= settings_.gibbs_steps; ++k) {
      const bool last = k == settings_.gibbs_steps;
      share(ceil_div(states.rows, kVisibleBlock), [&, seed = random_.bits()](Index block) {
        const Index first = block * kVisibleBlock;
        const Index units = std::min(kVisibleBlock, states.rows - first);
        sample_visible(first, states.row_range(first, units), seed);
      });
      for_slices([&, seed = random_.bits()](Slice& slice) {
        slice.sample_chains(slice.see_chains(states), seed);
        if (!last) return slice.down(count);
        slice.learn(count, rate_);
        learn_visible_bias(slice, count);
      });
      progress.advance(last ? count : 0);
    }
  }

  void finish() {
    for_slices([&](Slice& slice) { slice.write_to(rbm_, chains_); });
  }

 private:
  // Draws some visible units from P(v = 1 | h) = sigmoid(b + W h).
  void sample_visible(Index first, States states, std::uint64_t seed) {
    const Pooled<float> storage(states.rows * states.cols);
    const View total(storage.data(), states.rows, states.cols);
    for (Index i = 0; i < total.rows; ++i) {
      std::fill_n(total.row(i), total.cols, rbm_.visible_bias[first + i]);
    }
    for (const Slice& slice : slices_) {
      kernels::add(slice.input(states.cols).row(first), total.data, storage.size(), 1);
    }
    sigmoid(total);
    sample(total, states.data, Random(seed, first));
  }

  // b += rate * (v of the data - v of the chains). Each slice's worker takes a share of b.
  void learn_visible_bias(const Slice& slice, Index count) {
    const ConstView columns = slice.columns(count);
    const Index part = &slice - slices_.data(), parts = std::ssize(slices_);
    for (Index i = columns.rows * part / parts; i < columns.rows * (part + 1) / parts; ++i) {
      const float* const row = columns.row(i);
      kernels::Vector<float> change{};
      kernels::for_lanes<float>(count, [&](Index j, int n) {
        change += kernels::load(row + j, n) - kernels::load(row + count + j, n);
      });
      rbm_.visible_bias[i] += rate_ * kernels::sum_lanes(change);
    }
  }

  // Calls body(i) for i in [0, count), on as many workers as there are slices.
  void share(Index count, FunctionRef<void(Index)> body) {
    parallel_for(count, 1, static_cast<int>(slices_.size()), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) body(i);
    });
  }

  void for_slices(FunctionRef<void(Slice&)> body) {
    share(std::ssize(slices_), [&](Index i) { body(slices_[i]); });
  }

  Rbm<float> rbm_;
  View chains_;
  RbmSettings settings_;
  float rate_;
  Random random_;
  Buffer<std::uint8_t> states_;  // of the chains' visible units, a row for each unit
  std::vector<Slice> slices_;
};

}  // namespace

void train_rbm(const Rbm<float>& rbm, View chains, ConstView mask, ConstView data,
               std::span<const Index> order, const RbmSettings& settings, Progress& progress) {
  rbm.check(data);
  require(chains.rows > 0 && chains.cols == rbm.weights.cols, "the chains are ", chains.rows, " x ",
          chains.cols, ", for ", rbm.weights.cols, " hidden units");
  require(!mask.data || (mask.rows == rbm.weights.rows && mask.cols == rbm.weights.cols),
          "the mask is ", mask.rows, " x ", mask.cols, ", and the weights ", rbm.weights.rows,
          " x ", rbm.weights.cols);
  for (const Index row : order) {
    require(row >= 0 && row < data.rows, "there is no example ", row, " among ", data.rows);
  }
  Trainer trainer(rbm, chains, mask, settings);
  for (Index first = 0; first < std::ssize(order); first += chains.rows) {
    const Index count = std::min(chains.rows, std::ssize(order) - first);
    trainer.step(data, order.subspan(first, count), progress);
  }
  trainer.finish();
}

}  // namespace nextword::nn
