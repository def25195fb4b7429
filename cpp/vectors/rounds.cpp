#include <array>
#include <deque>

#include "base/parallel.h"
#include "vectors/claimed_rows.h"
#include "vectors/schedules.h"
#include "vectors/worker.h"

namespace nextword::vectors {
namespace {

// Claims every row that training on the worker's chunk will use.
void claim_rows(Worker<ClaimedRows>& worker, const Network& network, Progress& progress) {
  const Chunk& chunk = worker.chunk;
  const std::vector<WordId>& words = chunk.passage.rows;
  for (const WordId word : words) {
    if (word == kLineEnd) continue;
    worker.inputs.claim(word);
    for (const WordId part : network.parts_of(word)) worker.subwords.claim(part);
  }
  if (network.tree) {
    for (const Window& window : chunk.windows) {
      network.tree->climb(words[window.centre],
                          [&](WordId node, unsigned) { worker.outputs.claim(node); });
    }
    return;
  }
  for (const Window& window : chunk.windows) worker.outputs.claim(words[window.centre]);
  NegativeSampler negatives(*network.noise, network.settings, Random(chunk.noise_seed));
  negatives.foresee(worker.noise_deals(), [&](std::span<const WordId> noise_words) {
    for (const WordId word : noise_words) worker.outputs.claim(word);
    progress.advance(0);
  });
}

}  // namespace

void train_in_rounds(Network& network, const Epoch& epoch, int workers, OnLoss on_loss,
                     Progress& progress) {
  std::deque<Worker<ClaimedRows>> team;
  std::array<std::vector<ClaimedRows*>, 3> matrices;
  for (int place = 0; place < workers; ++place) {
    auto& worker = team.emplace_back(network, ClaimedRows(network.inputs),
                                     ClaimedRows(network.outputs), ClaimedRows(network.subwords));
    matrices[0].push_back(&worker.inputs);
    matrices[1].push_back(&worker.outputs);
    matrices[2].push_back(&worker.subwords);
  }
  const auto all_do = [&](const auto& stage) {
    parallel_for(workers, 1, workers, [&](Index begin, Index end) {
      for (Index place = begin; place < end; ++place) stage(place);
    });
  };

  std::vector<Loss> losses(workers);
  for (Index first = 0; first < epoch.chunks(); first += workers) {
    const Index busy = std::min<Index>(workers, epoch.chunks() - first);
    all_do([&](Index place) {
      if (place >= busy) return;
      epoch.read(first + place, team[place].chunk);
      claim_rows(team[place], network, progress);
    });
    all_do([&](Index place) {
      for (const auto& views : matrices) views[place]->find_contested(views, place);
    });
    all_do([&](Index place) {
      for (const auto& views : matrices) views[place]->copy_contested();
      if (place < busy) losses[place] = team[place].train(progress);
    });
    all_do([&](Index place) {
      for (const auto& views : matrices) views[place]->merge(views, place);
    });
    for (Index place = 0; place < busy; ++place) on_loss(losses[place]);
  }
}

}  // namespace nextword::vectors
