#include <algorithm>
#include <memory>
#include <numeric>

#include "base/parallel.h"
#include "vectors/hot_rows.h"
#include "vectors/schedules.h"
#include "vectors/worker.h"

namespace nextword::vectors {
namespace {

// Updates to a row that other workers cannot see yet, in scores times the learning rate: what all
// its copies may hold together, and what one may hold however many there are.
constexpr double kUnmergedByAll = 25, kUnmergedByOne = 1.6;

// Unmerged updates slow a row's learning, which only the commonest words can afford. So a row is
// hot only if it is merged often in an epoch, and the more workers there are, the fewer are hot.
// A short run must have enough merges in all.
constexpr Index kMergesPerWorker = 8, kEnoughMerges = 128;
constexpr Index kHotRowsOfAll = 4096, kFewestHotRows = 64;

double total(std::span<const Index> counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0);
}

std::unique_ptr<Worker<HotRows>> make_worker(Network& network, Index tokens, int workers) {
  const Settings& settings = network.settings;
  const double unmerged = std::max(kUnmergedByAll / workers, kUnmergedByOne);
  const auto merge_after = static_cast<Index>(std::min(unmerged / settings.learning_rate, 1e6));
  const Index merges =
      std::clamp(kMergesPerWorker * workers, kEnoughMerges / settings.epochs, kEnoughMerges);
  const Index most = workers == 1 ? 0 : std::max(kHotRowsOfAll / workers, kFewestHotRows);
  const double words = total(network.counts), share = tokens / words / workers;

  // For a matrix whose rows take part in this many scores each time that they occur.
  const auto view = [&](Matrix& matrix, std::span<const Index> counts, double scores) {
    const auto is_merged_often = [&](Index count) {
      return scores * share * count >= merges * merge_after;
    };
    const Index hot = std::ranges::partition_point(counts, is_merged_often) - counts.begin();
    return HotRows(matrix, std::min(hot, most), merge_after);
  };
  const double inputs = settings.window + 1;
  const std::span<const Index> targets =
      network.tree ? network.tree->node_counts() : network.counts;
  const double outputs = network.tree ? total(targets) / words : settings.negative + 1;
  return std::make_unique<Worker<HotRows>>(
      network, view(network.inputs, network.counts, inputs * outputs),
      view(network.outputs, targets, network.tree ? inputs : inputs * outputs),
      view(network.subwords, network.subword_counts, kSubwordScores));
}

}  // namespace

void train_freely(Network& network, const Epoch& epoch, int workers, OnLoss on_loss,
                  Progress& progress) {
  std::vector<std::unique_ptr<Worker<HotRows>>> team(workers);
  parallel_tasks(epoch.chunks(), workers, [&](Index turn, int thread) {
    if (!team[thread]) team[thread] = make_worker(network, epoch.tokens(), workers);
    epoch.read(turn, team[thread]->chunk);
    on_loss(team[thread]->train(progress));
  });
  for (const auto& worker : team) {
    if (!worker) continue;
    for (HotRows* view : {&worker->inputs, &worker->outputs, &worker->subwords}) view->flush();
  }
}

}  // namespace nextword::vectors
