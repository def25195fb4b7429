#pragma once

#include <optional>
#include <vector>

#include "base/progress.h"
#include "vectors/epoch.h"
#include "vectors/loss.h"
#include "vectors/negative_sampler.h"
#include "vectors/network.h"
#include "vectors/step_queue.h"

namespace nextword::vectors {

// A subword is a small part of its word's vector, so an occurrence counts as only a few scores.
inline constexpr Index kSubwordScores = 8;

// Turns a chunk's windows into steps of the inner loop. The variants differ only in a step's rows:
//
//   inputs   skip-gram              the neighbours' vectors
//            CBOW                   their mean
//   outputs  negative sampling      the centre word, and noise words that the inputs share
//            hierarchical softmax   the nodes above the centre word
//
// A CBOW window has one input, so it shares its noise words with other windows.
//
// `Rows` is the worker's view of a shared matrix: HotRows or ClaimedRows.
template <typename Rows>
class alignas(kCacheLine) Worker {
 public:
  Worker(const Network& network, Rows input_view, Rows output_view, Rows subword_view);

  Loss train(Progress& progress);

  // How many times train() will ask for `negative` noise words.
  Index noise_deals() const;

  Rows inputs, outputs, subwords;
  Chunk chunk;

 private:
  void find_vectors();
  std::span<float* const> terms_of(WordId word);
  void compose(Index place);
  void decompose(Index place);
  void train_skipgram(std::span<const Window> windows, StepQueue& queue);
  void train_cbow(std::span<const Window> windows, StepQueue& queue);
  void add_shared_noise(std::span<const Window> windows, Index first, Index gap, StepQueue& queue);
  void add_outputs(LogisticStep* step, const Window& window, StepQueue& queue);

  const Network& network_;
  Index block_;  // places whose means are taken together
  std::optional<NegativeSampler> negatives_;
  std::vector<float*> vectors_;  // for each place in the passage
  std::vector<float*> terms_;
  Matrix composed_;  // means for the words in reach, as a ring
  Matrix contexts_;  // means for a block of CBOW's windows
  Loss loss_;
};

}  // namespace nextword::vectors
