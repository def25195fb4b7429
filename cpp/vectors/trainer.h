#pragma once

#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "base/progress.h"
#include "vectors/alias_table.h"
#include "vectors/matrix.h"
#include "vectors/settings.h"
#include "vectors/skipgram.h"
#include "vectors/subsampler.h"

namespace nextword::vectors {

// One run of word2vec: the two matrices, and the epochs that share a corpus among threads.
class Trainer {
 public:
  // `counts` has each row's frequency, highest first. `rows` gives the row of each of the
  // corpus's ids, or kNoRow. Input vectors start small and random, and output vectors at zero.
  Trainer(const Settings& settings, std::span<const Index> counts, std::span<const WordId> rows);

  Index rows() const { return inputs_.rows(); }
  Index dim() const { return inputs_.dim(); }

  // Starts some rows from vectors that are trained already.
  void set_rows(std::span<const WordId> rows, std::span<const float> inputs,
                std::span<const float> outputs);

  // The learning rate falls in a straight line over all the epochs.
  void train_epoch(std::span<const WordId> ids, Index epoch, Progress& progress);

  // The mean loss of a word and a neighbour in this epoch so far; NaN before the first pair.
  double loss() const;

  // The greatest magnitude in the input vectors; infinity if they hold a NaN.
  float largest_input() const;

  // Gives up the input and the output vectors, as Matrix::release does.
  std::pair<Buffer<float>, Buffer<float>> finish();

 private:
  Worker make_worker(Index tokens, int workers);

  Settings settings_;
  std::vector<Index> counts_;
  double total_count_;
  Index vocabulary_size_;
  Subsampler subsampler_;
  AliasTable noise_;
  Matrix inputs_, outputs_;
  mutable std::mutex loss_mutex_;
  Loss loss_;
};

}  // namespace nextword::vectors
