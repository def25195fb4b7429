#include "vectors/trainer.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/errors.h"
#include "base/parallel.h"
#include "text/ids.h"
#include "vectors/schedules.h"

namespace nextword::vectors {
namespace {

constexpr Index kLargestChunk = 4096;
constexpr Index kTokensPerWorker = 1 << 14;

// Workers see nothing of each other within a round, which slows the learning of every word that
// comes up in most rounds. So there must be many rounds, and a small text cannot use many workers.
constexpr Index kRoundsWanted = 8192, kSmallestRound = 2048, kSmallestTurn = 256;

struct Sharing {
  int workers;
  Index chunk;
  bool in_rounds;
};

Sharing share_out(Index tokens, const Settings& settings) {
  // Rounds give the same vectors even where their workers must take turns on one thread.
  const bool is_fixed = settings.deterministic && settings.threads > 0;
  const int team = is_fixed ? settings.threads : worker_count(settings.threads);
  const auto workers = static_cast<int>(std::clamp<Index>(tokens / kTokensPerWorker, 1, team));
  if (!settings.deterministic || workers == 1) return {workers, kLargestChunk, false};
  const Index round = std::max(tokens / kRoundsWanted * settings.epochs, kSmallestRound);
  const auto used = static_cast<int>(std::min<Index>(workers, round / kSmallestTurn));
  return {used, std::min(round / used, kLargestChunk), true};
}

}  // namespace

Trainer::Trainer(const Settings& settings, std::span<const Index> counts,
                 std::span<const WordId> rows, SubwordRows parts)
    : network_(settings, counts, std::move(parts)),
      vocabulary_size_(std::ssize(rows)),
      subsampler_(rows, counts, settings.sample) {}

void Trainer::set_rows(Table table, std::span<const WordId> rows, std::span<const float> vectors) {
  require(stage_ == Stage::kNew, "rows cannot be set once training has started");
  Matrix& matrix = *std::array{&network_.inputs, &network_.outputs, &network_.subwords}.at(table);
  const Index dim = matrix.dim();
  require(vectors.size() == rows.size() * dim, rows.size(), " rows of ", dim,
          " cannot be set from ", vectors.size(), " values");
  for (Index i = 0; i < std::ssize(rows); ++i) {
    if (rows[i] == kNoRow) continue;
    text::check_ids(rows.subspan(i, 1), matrix.rows());
    std::copy_n(&vectors[i * dim], dim, matrix[rows[i]]);
    if (table == kInputs) given_.push_back(rows[i]);
  }
}

void Trainer::freeze(std::span<const WordId> words) {
  require(stage_ == Stage::kNew, "words cannot be frozen once training has started");
  text::check_ids(words, network_.inputs.rows());
  if (!words.empty()) network_.frozen.resize(network_.inputs.rows());
  for (const WordId word : words) network_.frozen[word] = true;
}

void Trainer::start() {
  require(stage_ != Stage::kFinished, "this trainer has finished");
  if (std::exchange(stage_, Stage::kTraining) != Stage::kNew) return;
  std::ranges::sort(given_);
  given_.erase(std::unique(given_.begin(), given_.end()), given_.end());
  network_.from_whole_vectors(given_);
}

void Trainer::train_epoch(std::span<const WordId> ids, Index epoch, Index rank, const Legs& legs,
                          Progress& progress) {
  const Settings& settings = network_.settings;
  start();
  require(epoch >= 0 && epoch < settings.epochs, "there is no epoch ", epoch);
  text::check_ids(ids, vocabulary_size_);
  const auto [workers, chunk, in_rounds] = share_out(std::ssize(ids), settings);
  require(legs.first >= 0 && legs.first <= legs.count, "there is no leg ", legs.first);
  if (legs.first == 0) set_loss({});
  const auto on_loss = [&](const Loss& loss) {
    const std::lock_guard lock(loss_mutex_);
    loss_ += loss;
  };
  Epoch pass(settings, subsampler_, ids, epoch, chunk, rank);
  for (Index leg = legs.first; leg < legs.count; ++leg) {
    pass.select(leg, legs.count);
    (in_rounds ? train_in_rounds : train_freely)(network_, pass, workers, on_loss, progress);
    legs.after_each(pass.rate((leg + 0.5) / legs.count));
  }
}

std::array<Matrix*, 3> Trainer::tables() {
  start();
  return {&network_.inputs, &network_.outputs, &network_.subwords};
}

std::array<std::span<const Index>, 3> Trainer::row_counts() const {
  const std::span<const Index> words = network_.counts;
  return {words, network_.tree ? network_.tree->node_counts() : words, network_.subword_counts};
}

void Trainer::set_loss(const Loss& loss) {
  const std::lock_guard lock(loss_mutex_);
  loss_ = loss;
}

Loss Trainer::loss() const {
  const std::lock_guard lock(loss_mutex_);
  return loss_;
}

float Trainer::largest_input() {
  start();
  float largest = 0;
  for (const Matrix* matrix : {&network_.inputs, &network_.subwords}) {
    for (const float value : std::span((*matrix)[0], (*matrix)[matrix->rows()])) {
      if (std::isnan(value)) return std::numeric_limits<float>::infinity();
      largest = std::max(largest, std::abs(value));
    }
  }
  return largest;
}

std::array<Matrix, 3> Trainer::finish() {
  start();
  stage_ = Stage::kFinished;
  network_.to_whole_vectors();
  return {std::move(network_.inputs), std::move(network_.outputs), std::move(network_.subwords)};
}

}  // namespace nextword::vectors
