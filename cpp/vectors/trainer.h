#pragma once

#include <array>
#include <mutex>
#include <span>

#include "base/function_ref.h"
#include "base/progress.h"
#include "vectors/loss.h"
#include "vectors/network.h"
#include "vectors/subsampler.h"

namespace nextword::vectors {

// One run of word2vec: from vectors that are given or random, through the epochs, to new ones.
class Trainer {
 public:
  enum Table { kInputs, kOutputs, kSubwords };

  // `rows` gives the row of each of the corpus's ids, or kNoRow. The rest is as for a Network.
  Trainer(const Settings& settings, std::span<const Index> counts, std::span<const WordId> rows,
          SubwordRows parts);

  // Before the first epoch: starts rows from vectors in the form that finish() gives. A vector
  // whose row is kNoRow is passed over.
  void set_rows(Table table, std::span<const WordId> rows, std::span<const float> vectors);

  // Likewise: keeps these words' vectors as they start.
  void freeze(std::span<const WordId> words);

  // An epoch comes in equal legs, after each of which the tables are whole and may be changed.
  struct Legs {
    Index count, first;
    FunctionRef<void(float rate)> after_each;
  };

  // Each rank makes its own random choices.
  void train_epoch(std::span<const WordId> ids, Index epoch, Index rank, const Legs& legs,
                   Progress& progress);

  // The tables as they are trained, until finish(); and how often a text uses each of their rows.
  std::array<Matrix*, 3> tables();
  std::array<std::span<const Index>, 3> row_counts() const;

  // Of this epoch so far.
  Loss loss() const;
  void set_loss(const Loss& loss);

  // The greatest magnitude in the input rows; infinity if they hold a NaN.
  float largest_input();

  // Gives up the tables, with a whole vector for each word.
  std::array<Matrix, 3> finish();

 private:
  enum class Stage { kNew, kTraining, kFinished };

  void start();

  Network network_;
  Index vocabulary_size_;
  Subsampler subsampler_;
  Stage stage_ = Stage::kNew;
  std::vector<WordId> given_;  // the words whose inputs were set
  mutable std::mutex loss_mutex_;
  Loss loss_;
};

}  // namespace nextword::vectors
