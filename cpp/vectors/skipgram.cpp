#include "vectors/skipgram.h"

#include <algorithm>

#include "vectors/negative_sampler.h"
#include "vectors/step_queue.h"

namespace nextword::vectors {
namespace {

constexpr int kMaxInputs = LogisticStep::kMaxInputs, kMaxOutputs = LogisticStep::kMaxOutputs;

// Finds each word's input vector once, for all the windows that hold it. The list runs on past
// the passage, so that a step can copy a fixed number of entries.
float* const* find_inputs(Worker& worker, const Settings& settings) {
  const std::vector<WordId>& rows = worker.passage.rows;
  worker.input_rows.assign(rows.size() + settings.window + kMaxInputs + 1, worker.inputs[0]);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (rows[at] != kLineEnd) worker.input_rows[at] = worker.inputs[rows[at]];
  }
  return worker.input_rows.data();
}

// Completes a step that has its inputs: they are to tell `word` from fresh noise words. Outputs
// that do not fit go into further steps.
void add_outputs(LogisticStep* step, WordId word, Index negative, NegativeSampler& noise,
                 HotRows& rows, StepQueue& queue) {
  const int inputs = step->input_count;
  std::fill_n(step->outputs, kMaxOutputs, rows.use(word, inputs));
  step->labels = 1;
  int count = 1;
  for (Index k = 0; k < negative; ++k) {
    const WordId noise_word = noise.next();
    if (noise_word == word) continue;
    if (count == kMaxOutputs) {
      step->output_count = count;
      const LogisticStep full = *step;
      step = &(queue.add() = full);
      count = step->labels = 0;
    }
    step->outputs[count++] = rows.use(noise_word, inputs);
  }
  step->output_count = count;
}

}  // namespace

Loss train_skipgram(Worker& worker, const Settings& settings, const AliasTable& noise, float rate,
                    Random random, Progress& progress) {
  const auto& [rows, begin, end] = worker.passage;
  float* const* const inputs = find_inputs(worker, settings);
  NegativeSampler negatives(noise, settings.negative, Random(random.bits()));
  StepQueue queue(settings.dim, rate, progress);
  Index pairs = 0, line_begin = 0, line_end = 0;
  for (Index centre = begin; centre < end; ++centre) {
    if (rows[centre] == kLineEnd) continue;
    if (centre >= line_end) {
      for (line_begin = centre; rows[line_begin - 1] != kLineEnd;) --line_begin;
      for (line_end = centre; rows[line_end] != kLineEnd;) ++line_end;
    }
    // A window of random width gives nearer neighbours more weight.
    const Index reach = 1 + random.below(static_cast<std::uint32_t>(settings.window));
    const Index first = std::max(centre - reach, line_begin);
    const Index neighbours = std::min(centre + reach + 1, line_end) - first - 1;
    for (Index done = 0; done < neighbours; done += kMaxInputs) {
      LogisticStep& step = queue.add();
      step.input_count = static_cast<int>(std::min<Index>(neighbours - done, kMaxInputs));
      for (Index i = 0, at = first + done; i < kMaxInputs; ++i, ++at) {
        step.inputs[i] = inputs[at + (at >= centre)];
      }
      step.upcoming_input = inputs[centre + settings.window];
      add_outputs(&step, rows[centre], settings.negative, negatives, worker.outputs, queue);
    }
    // A word is a neighbour as often as it has one.
    worker.inputs.use(rows[centre], neighbours * (settings.negative + 1));
    pairs += neighbours;
  }
  return {queue.finish(), pairs};
}

}  // namespace nextword::vectors
