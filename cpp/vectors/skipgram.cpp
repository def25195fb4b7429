#include "vectors/skipgram.h"

#include <algorithm>

#include "vectors/logistic_step.h"
#include "vectors/negative_sampler.h"

namespace nextword::vectors {
namespace {

constexpr Index kWordsAhead = 2;
constexpr Index kWorkPerCheck = 1 << 21;  // scores times dimensions: a millisecond at most

// Teaches a group of inputs to tell `word` from fresh noise words.
void contrast(std::span<float* const> inputs, WordId word, HotRows& rows,
              NegativeSampler& negatives, const Settings& settings, float rate, LogSum& loss) {
  float* outputs[kMaxOutputs] = {rows.use(word, std::ssize(inputs))};
  std::size_t count = 1;
  unsigned labels = 1;
  for (Index k = 0; k < settings.negative; ++k) {
    const WordId negative = negatives.next();
    rows.prefetch(negatives.upcoming());
    if (negative == word) continue;
    if (count == kMaxOutputs) {
      logistic_step(inputs, outputs, labels, settings.dim, rate, loss);
      count = labels = 0;
    }
    outputs[count++] = rows.use(negative, std::ssize(inputs));
  }
  logistic_step(inputs, {outputs, count}, labels, settings.dim, rate, loss);
}

}  // namespace

Loss train_skipgram(Worker& worker, const Settings& settings, const AliasTable& noise, float rate,
                    Random random, Progress& progress) {
  const auto& [rows, begin, end] = worker.passage;
  const auto row_ahead = [&](Index at) {
    return std::max(worker.passage.rows[std::min(at, std::ssize(worker.passage.rows) - 1)], 0);
  };
  NegativeSampler negatives(noise, Random(random.bits()));
  Loss loss;
  LogSum recent_loss;
  Index work = 0;
  Index line_begin = 0, line_end = 0;
  for (Index centre = begin; centre < end; ++centre) {
    if (rows[centre] == kLineEnd) continue;
    if (centre >= line_end) {
      for (line_begin = centre; rows[line_begin - 1] != kLineEnd;) --line_begin;
      for (line_end = centre; rows[line_end] != kLineEnd;) ++line_end;
    }
    worker.inputs.prefetch(row_ahead(centre + settings.window + kWordsAhead));
    worker.outputs.prefetch(row_ahead(centre + kWordsAhead));

    // A window of random width gives nearer neighbours more weight.
    const Index reach = 1 + random.below(static_cast<std::uint32_t>(settings.window));
    const Index first = std::max(centre - reach, line_begin);
    const Index neighbours = std::min(centre + reach + 1, line_end) - first - 1;
    for (Index done = 0; done < neighbours; done += kMaxInputs) {
      const Index count = std::min<Index>(neighbours - done, kMaxInputs);
      float* inputs[kMaxInputs];
      for (Index i = 0; i < count; ++i) {
        const Index at = first + done + i;
        inputs[i] = worker.inputs.use(rows[at + (at >= centre)], settings.negative + 1);
      }
      contrast({inputs, inputs + count}, rows[centre], worker.outputs, negatives, settings, rate,
               recent_loss);
      work += count * (settings.negative + 1) * settings.dim;
      if (work > kWorkPerCheck) {
        work = 0;
        loss.sum += std::exchange(recent_loss, {}).total();
        progress.advance(0);
      }
    }
    loss.pairs += neighbours;
  }
  loss.sum += recent_loss.total();
  return loss;
}

}  // namespace nextword::vectors
