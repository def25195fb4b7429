#include "vectors/trainer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "base/errors.h"
#include "base/parallel.h"
#include "text/ids.h"

namespace nextword::vectors {
namespace {

// A chunk is a thread's unit of work, at one learning rate. A small text is cut finer, so that
// the rate still falls smoothly.
constexpr Index kLargestChunk = 4096, kSmallestChunk = 64, kChunksWanted = 256;
constexpr Index kTokensPerWorker = 1 << 14;
constexpr double kLastRate = 0.004;  // of the first: gensim's 0.0001 for 0.025

// Updates to a row that other workers cannot see yet, in scores times the learning rate: what all
// its copies may hold together, and what one may hold however many there are.
constexpr double kUnmergedByAll = 25, kUnmergedByOne = 1.6;

// Unmerged updates slow a row's learning, which only the commonest words can afford. So a row is
// hot only if it is merged often in an epoch, and the more workers there are, the fewer are hot.
constexpr int kMergesPerWorker = 8, kEnoughMerges = 128;
constexpr Index kHotRowsOfAll = 4096, kFewestHotRows = 64;

// Each use of chance has its own streams.
enum Purpose : std::uint64_t { kStart, kEpoch };

const Settings& checked(const Settings& settings, std::span<const Index> counts) {
  constexpr Index kLimit = 1 << 16;
  for (const auto& [name, value] : {std::pair("dim", settings.dim),
                                    {"window", settings.window},
                                    {"negative", settings.negative}}) {
    require(value >= 1 && value <= kLimit, name, " is ", value, "; it must be from 1 to ", kLimit);
  }
  require(settings.epochs >= 1 && settings.learning_rate > 0 && settings.sample >= 0,
          "epochs and learning_rate must be positive, and sample cannot be negative");
  require(std::abs(settings.negative_exponent) <= 10, "negative_exponent must be from -10 to 10");
  require(!counts.empty() && counts.back() > 0 && std::is_sorted(counts.rbegin(), counts.rend()),
          "counts must be positive, with the highest first");
  return settings;
}

std::vector<double> powers(std::span<const Index> counts, double exponent) {
  std::vector<double> weights;
  weights.reserve(counts.size());
  for (const Index count : counts) weights.push_back(std::pow(count, exponent));
  return weights;
}

std::vector<Index> shuffled(Index count, Random& random) {
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (Index i = count - 1; i > 0; --i) {
    std::swap(order[i], order[random.below(static_cast<std::uint32_t>(i + 1))]);
  }
  return order;
}

}  // namespace

Trainer::Trainer(const Settings& settings, std::span<const Index> counts,
                 std::span<const WordId> rows)
    : settings_(checked(settings, counts)),
      counts_(counts.begin(), counts.end()),
      total_count_(std::accumulate(counts.begin(), counts.end(), 0.0)),
      vocabulary_size_(std::ssize(rows)),
      subsampler_(rows, counts, settings.sample),
      noise_(powers(counts, settings.negative_exponent)),
      inputs_(std::ssize(counts), settings.dim),
      outputs_(std::ssize(counts), settings.dim) {
  const std::uint64_t seed = Random(settings.seed, kStart).bits();
  parallel_for(inputs_.rows(), 1024, settings.threads, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      std::fill_n(inputs_[row], inputs_.stride(), 0.0f);
      std::fill_n(outputs_[row], outputs_.stride(), 0.0f);
      Random random(seed, row);
      std::generate_n(inputs_[row], dim(), [&] { return (2 * random.uniform() - 1) / dim(); });
    }
  });
}

void Trainer::set_rows(std::span<const WordId> rows, std::span<const float> inputs,
                       std::span<const float> outputs) {
  text::check_ids(rows, inputs_.rows());
  require(inputs.size() == rows.size() * dim() && outputs.size() == inputs.size(), rows.size(),
          " rows of ", dim(), " cannot be set from ", inputs.size(), " and ", outputs.size(),
          " values");
  for (Index i = 0; i < std::ssize(rows); ++i) {
    std::copy_n(&inputs[i * dim()], dim(), inputs_[rows[i]]);
    std::copy_n(&outputs[i * dim()], dim(), outputs_[rows[i]]);
  }
}

Worker Trainer::make_worker(Index tokens, int workers) {
  const double unmerged = std::max(kUnmergedByAll / workers, kUnmergedByOne);
  const auto merge_after = static_cast<Index>(std::min(unmerged / settings_.learning_rate, 1e6));
  const double scores = (settings_.window + 1.0) * (settings_.negative + 1) * tokens / workers;
  const int merges = std::min(kMergesPerWorker * workers, kEnoughMerges);
  const auto is_merged_often = [&](Index count) {
    return scores * count / total_count_ >= merges * merge_after;
  };
  const Index most = workers == 1 ? 0 : std::max(kHotRowsOfAll / workers, kFewestHotRows);
  const Index hot = std::min<Index>(
      std::ranges::partition_point(counts_, is_merged_often) - counts_.begin(), most);
  return {HotRows(inputs_, hot, merge_after), HotRows(outputs_, hot, merge_after)};
}

void Trainer::train_epoch(std::span<const WordId> ids, Index epoch, Progress& progress) {
  require(rows() > 0, "this trainer has finished");
  require(epoch >= 0 && epoch < settings_.epochs, "there is no epoch ", epoch);
  text::check_ids(ids, vocabulary_size_);
  const Index tokens = std::ssize(ids);
  const Index chunk_size = std::clamp(tokens / kChunksWanted, kSmallestChunk, kLargestChunk);
  const int team = worker_count(settings_.threads);
  const int threads = static_cast<int>(std::clamp<Index>(tokens / kTokensPerWorker, 1, team));

  Random random(settings_.seed, kEpoch + epoch);
  const std::uint64_t subsampling_key = random.bits(), chunk_seed = random.bits();
  const std::vector<Index> order = shuffled(ceil_div(tokens, chunk_size), random);
  std::vector<std::optional<Worker>> workers(threads);
  loss_ = {};
  parallel_tasks(std::ssize(order), threads, [&](Index task, int thread) {
    if (!workers[thread]) workers[thread] = make_worker(tokens, threads);
    Worker& worker = *workers[thread];
    const Index begin = order[task] * chunk_size, end = std::min(begin + chunk_size, tokens);
    const double elapsed = (epoch + static_cast<double>(task) / order.size()) / settings_.epochs;
    const auto rate =
        static_cast<float>(settings_.learning_rate * std::lerp(1, kLastRate, elapsed));

    subsampler_.read(ids, begin, end, settings_.window, subsampling_key, worker.passage);
    const Loss loss =
        train_skipgram(worker, settings_, noise_, rate, Random(chunk_seed, task), progress);
    {
      const std::lock_guard lock(loss_mutex_);
      loss_.sum += loss.sum;
      loss_.pairs += loss.pairs;
    }
    progress.advance(end - begin);
  });
  for (std::optional<Worker>& worker : workers) {
    if (!worker) continue;
    worker->inputs.flush();
    worker->outputs.flush();
  }
}

double Trainer::loss() const {
  const std::lock_guard lock(loss_mutex_);
  return loss_.pairs > 0 ? loss_.sum / loss_.pairs : std::numeric_limits<double>::quiet_NaN();
}

float Trainer::largest_input() const {
  float largest = 0;
  for (const float value : std::span(inputs_[0], inputs_[rows()])) {
    if (std::isnan(value)) return std::numeric_limits<float>::infinity();
    largest = std::max(largest, std::abs(value));
  }
  return largest;
}

std::pair<Buffer<float>, Buffer<float>> Trainer::finish() {
  return {inputs_.release(), outputs_.release()};
}

}  // namespace nextword::vectors
