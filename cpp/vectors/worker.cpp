#include "vectors/worker.h"

#include <algorithm>
#include <utility>

#include "vectors/claimed_rows.h"
#include "vectors/hot_rows.h"
#include "vectors/mean.h"

namespace nextword::vectors {
namespace {

constexpr int kMaxInputs = LogisticStep::kMaxInputs, kMaxOutputs = LogisticStep::kMaxOutputs;

// Means are taken for this many places at a time, so that their cache misses, and then the long
// chains of arithmetic in their steps, overlap.
constexpr Index kBlock = 16;

// So many windows of a CBOW block share noise words. The block is longer, to keep them apart.
constexpr Index kSharers = 4, kCbowBlock = 32;

}  // namespace

template <typename Rows>
Worker<Rows>::Worker(const Network& network, Rows input_view, Rows output_view, Rows subword_view)
    : inputs(std::move(input_view)),
      outputs(std::move(output_view)),
      subwords(std::move(subword_view)),
      network_(network),
      block_(network.settings.cbow ? kCbowBlock : kBlock),
      composed_(0, network.settings.dim),
      contexts_(2 * block_, network.settings.dim) {}

template <typename Rows>
Loss Worker<Rows>::train(Progress& progress) {
  const Settings& settings = network_.settings;
  const auto& [words, begin, end] = chunk.passage;
  if (network_.noise) {
    negatives_.emplace(*network_.noise, settings, Random(chunk.noise_seed));
  }
  find_vectors();
  loss_ = {};

  StepQueue queue(settings.dim, chunk.rate, progress);
  const bool composes = network_.composes();
  const Index block = composes || settings.cbow ? block_ : end - begin;
  Index entered = 0, left = 0;
  auto next = chunk.windows.begin();
  for (Index start = begin; start < end; start += block) {
    const Index stop = start + block;
    const auto first = next;
    while (next != chunk.windows.end() && next->centre < stop) ++next;
    if (composes) {
      while (entered < std::min(stop + settings.window, std::ssize(words))) compose(entered++);
    }
    settings.cbow ? train_cbow({first, next}, queue) : train_skipgram({first, next}, queue);
    if (composes) {
      while (left < (stop < end ? stop - settings.window : entered)) decompose(left++);
    }
  }
  loss_.sum = queue.finish();
  progress.advance(chunk.tokens);
  return loss_;
}

template <typename Rows>
Index Worker<Rows>::noise_deals() const {
  Index deals = 0, block = -1, in_block = 0;
  for (const Window& window : chunk.windows) {
    if (network_.settings.cbow) {
      const Index here = (window.centre - chunk.passage.begin) / block_;
      in_block = std::exchange(block, here) == here ? in_block + 1 : 0;
      deals += in_block % kSharers == 0;
    } else {
      deals += ceil_div(window.neighbours, kMaxInputs);
    }
  }
  return deals;
}

// Finds each word's vector once, for all the windows that hold it. The list runs on past the
// passage, so that a step can copy a fixed number of entries.
template <typename Rows>
void Worker<Rows>::find_vectors() {
  const std::vector<WordId>& words = chunk.passage.rows;
  const Index window = network_.settings.window, size = std::ssize(words);
  vectors_.assign(size + window + block_ + 1, contexts_[0]);
  if (network_.composes()) {
    const Index ring = 2 * std::min(block_ + 2 * window + 1, size);
    if (composed_.rows() < ring) composed_ = Matrix(ring, composed_.dim());
    for (Index place = 0, row = 0; place < size; ++place, row = row + 2 < ring ? row + 2 : 0) {
      vectors_[place] = composed_[row];
    }
  } else {
    for (Index place = 0; place < size; ++place) {
      if (words[place] != kLineEnd) vectors_[place] = inputs[words[place]];
    }
  }
}

template <typename Rows>
std::span<float* const> Worker<Rows>::terms_of(WordId word) {
  const std::span<const WordId> parts = network_.parts_of(word);
  if (terms_.size() <= parts.size()) terms_.resize(parts.size() + 1);
  terms_[0] = inputs[word];
  for (std::size_t i = 0; i < parts.size(); ++i) {
    terms_[i + 1] = subwords.use(parts[i], kSubwordScores / 2);  // here twice for each occurrence
  }
  return {terms_.data(), parts.size() + 1};
}

// A word is composed as it comes into reach, and hands its change back as it leaves. So its
// subwords are visited twice, and not for each window that it is in.
template <typename Rows>
void Worker<Rows>::compose(Index place) {
  const WordId word = chunk.passage.rows[place];
  if (word != kLineEnd) take_mean(terms_of(word), vectors_[place], composed_.stride());
}

template <typename Rows>
void Worker<Rows>::decompose(Index place) {
  const WordId word = chunk.passage.rows[place];
  if (word == kLineEnd || network_.is_frozen(word)) return;
  spread_change(vectors_[place], terms_of(word), composed_.stride());
}

template <typename Rows>
void Worker<Rows>::train_skipgram(std::span<const Window> windows, StepQueue& queue) {
  float* const* const vectors = vectors_.data();
  for (const Window& window : windows) {
    const auto [centre, first, neighbours] = window;
    for (Index done = 0; done < neighbours; done += kMaxInputs) {
      LogisticStep& step = queue.add();
      step.input_count = static_cast<int>(std::min<Index>(neighbours - done, kMaxInputs));
      for (Index i = 0, at = first + done; i < kMaxInputs; ++i, ++at) {
        step.inputs[i] = vectors[at + (at >= centre)];
      }
      step.upcoming_input = vectors[centre + network_.settings.window];
      add_outputs(&step, window, queue);
    }
  }
  queue.finish();
}

template <typename Rows>
void Worker<Rows>::train_cbow(std::span<const Window> windows, StepQueue& queue) {
  const Index stride = contexts_.stride();
  // The centre's place lends itself to the first neighbour, which leaves them all in one run.
  const auto with_neighbours = [&](const Window& window, const auto& use) {
    std::swap(vectors_[window.first], vectors_[window.centre]);
    use(std::span(vectors_).subspan(window.first + 1, window.neighbours));
    std::swap(vectors_[window.first], vectors_[window.centre]);
  };
  const Index count = std::ssize(windows), gap = network_.noise ? ceil_div(count, kSharers) : 1;
  for (Index i = 0; i < count; ++i) {
    with_neighbours(windows[i], [&](auto terms) { take_mean(terms, contexts_[2 * i], stride); });
  }
  for (Index first = 0; first < gap; ++first) {
    if (network_.noise) add_shared_noise(windows, first, gap, queue);
    for (Index i = first; i < count; i += gap) {
      LogisticStep& step = queue.add();
      step.input_count = 1;
      step.inputs[0] = contexts_[2 * i];
      step.upcoming_input = vectors_[windows[i].centre + network_.settings.window + block_];
      add_outputs(&step, windows[i], queue);
    }
  }
  queue.finish();
  for (Index i = 0; i < count; ++i) {
    with_neighbours(windows[i],
                    [&](auto terms) { spread_change(contexts_[2 * i], terms, stride); });
  }
}

// Steps that set the means of the windows first, first + gap, ... against one deal of noise words.
template <typename Rows>
void Worker<Rows>::add_shared_noise(std::span<const Window> windows, Index first, Index gap,
                                    StepQueue& queue) {
  const Index negative = network_.settings.negative;
  for (Index done = 0; done < negative; done += kMaxOutputs) {
    LogisticStep& step = queue.add();
    int count = 0, weight = 0;
    for (Index i = first; i < std::ssize(windows); i += gap) {
      step.inputs[count++] = contexts_[2 * i];
      weight += windows[i].neighbours;
    }
    step.input_count = count;
    step.output_count = static_cast<int>(std::min<Index>(negative - done, kMaxOutputs));
    step.labels = 0;
    step.upcoming_input = contexts_[0];
    for (int j = 0; j < kMaxOutputs; ++j) {
      step.outputs[j] =
          j < step.output_count ? outputs.use(negatives_->next(), weight) : contexts_[0];
    }
  }
}

// Completes a step that has its inputs. Outputs that do not fit go into further steps.
template <typename Rows>
void Worker<Rows>::add_outputs(LogisticStep* step, const Window& window, StepQueue& queue) {
  const WordId word = chunk.passage.rows[window.centre];
  const int input_count = step->input_count;
  // The change that a mean brings about counts as that of all its neighbours.
  const int weight = network_.settings.cbow ? window.neighbours : input_count;
  int count = 0, earlier = 0;
  unsigned labels = 0;
  const auto add = [&](WordId row, unsigned label) {
    if (count == kMaxOutputs) {
      step->output_count = count;
      step->labels = labels;
      const LogisticStep full = *step;
      step = &(queue.add() = full);
      earlier += count;
      count = labels = 0;
    }
    labels |= label << count;
    step->outputs[count++] = outputs.use(row, weight);
  };

  std::fill_n(step->outputs, kMaxOutputs, step->inputs[0]);  // those left over are prefetched
  if (network_.tree) {
    network_.tree->climb(word, add);
  } else if (network_.settings.cbow) {
    add(word, 1);
    earlier = static_cast<int>(network_.settings.negative);  // in add_shared_noise
  } else {
    add(word, 1);
    for (Index k = 0; k < network_.settings.negative; ++k) {
      if (const WordId noise_word = negatives_->next(); noise_word != word) add(noise_word, 0);
    }
  }
  step->output_count = count;
  step->labels = labels;

  loss_.predictions += input_count;
  loss_.scores += input_count * (earlier + count);
  inputs.use(word, Index{weight} * (earlier + count));  // it is a neighbour as often as it has one
}

template class Worker<HotRows>;
template class Worker<ClaimedRows>;

}  // namespace nextword::vectors
