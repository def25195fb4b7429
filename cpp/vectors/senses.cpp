#include "vectors/senses.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/random.h"
#include "kernels/lanes.h"
#include "kernels/matmul.h"
#include "text/ids.h"
#include "vectors/grouping.h"
#include "vectors/sparse_rows.h"

namespace nextword::vectors {
namespace {

using kernels::Input;
using kernels::Matrix;

// Centres are found from at most this many occurrences, whose contexts then stay in the cache.
constexpr Index kSample = 1500;
constexpr int kStarts = 3, kRounds = 12;

// Scales a vector to unit length, unless it is zero, and returns the length that it had.
float normalise(float* vector, Index size) {
  kernels::Vector<float> squares{};
  kernels::for_lanes<float>(size, [&](Index i, int count) {
    const auto part = kernels::load(vector + i, count);
    squares += part * part;
  });
  const float length = std::sqrt(kernels::sum_lanes(squares)), scale = length > 0 ? 1 / length : 0;
  for (Index i = 0; i < size; ++i) vector[i] *= scale;
  return length;
}

// One thread's workspace.
class Clusterer {
 public:
  Clusterer(std::span<const WordId> ids, Input<float> table, const SenseSettings& settings)
      : ids_(ids),
        table_(table),
        settings_(settings),
        contexts_(kSample * table.cols),
        cosines_(kSample * settings.senses),
        trial_(settings.senses * table.cols) {}

  // Sums the contexts of at most kSample positions.
  void read(std::span<const Index> places, Progress& progress) {
    offsets_.assign(1, 0);
    neighbours_.clear();
    for (const Index place : places) {
      for (const Index direction : {-1, 1}) {
        for (Index d = 1, at = place + direction; d <= settings_.window; ++d, at += direction) {
          if (at < 0 || at >= std::ssize(ids_) || ids_[at] == kBoundary) break;
          neighbours_.push_back(ids_[at]);
        }
      }
      offsets_.push_back(std::ssize(neighbours_));
    }
    ones_.resize(neighbours_.size(), 1);
    points_ = {contexts_.data(), std::ssize(places), table_.cols};
    Progress unreported;
    multiply({offsets_, neighbours_, ones_, table_.rows}, table_, points_, 1, unreported);
    for (Index i = 0; i < points_.rows; ++i) normalise(points_.row(i), points_.cols);
    progress.advance(0);
  }

  // The centre nearest to each context that was read.
  const std::vector<int>& assign(Input<float> centres) {
    const Matrix<float> cosines(cosines_.data(), points_.rows, centres.rows);
    kernels::matmul<float>(points_, centres.transposed(), cosines, 1);
    nearest_.resize(points_.rows);
    for (Index i = 0; i < points_.rows; ++i) {
      const float* const row = cosines.row(i);
      nearest_[i] = static_cast<int>(std::max_element(row, row + cosines.cols) - row);
    }
    return nearest_;
  }

  // The best centres from several starts, each a random partition of the contexts that were read.
  void cluster(std::uint64_t key, Matrix<float> best) {
    const Matrix<float> centres(trial_.data(), best.rows, best.cols);
    float best_fit = -1;
    for (int start = 0; start < kStarts; ++start) {
      nearest_.resize(points_.rows);
      for (int& sense : nearest_) sense = static_cast<int>(mix_bits(++key) % centres.rows);
      float fit = recentre(centres), before = 0;
      for (int round = 0; round < kRounds && fit > before; ++round) {
        assign(centres);
        before = std::exchange(fit, recentre(centres));
      }
      if (fit <= best_fit) continue;
      best_fit = fit;
      std::ranges::copy(trial_, best.data);
    }
  }

 private:
  // Returns the sum of the cosines between the contexts and their new centres.
  float recentre(Matrix<float> centres) {
    std::fill_n(centres.data, centres.rows * centres.cols, 0);
    for (Index i = 0; i < points_.rows; ++i) {
      float* const centre = centres.row(nearest_[i]);
      const float* const point = points_.row(i);
      kernels::for_lanes<float>(centres.cols, [&](Index j, int n) {
        kernels::store(centre + j, kernels::load(centre + j, n) + kernels::load(point + j, n), n);
      });
    }
    float fit = 0;
    for (Index i = 0; i < centres.rows; ++i) fit += normalise(centres.row(i), centres.cols);
    return fit;
  }

  std::span<const WordId> ids_;
  Input<float> table_;
  SenseSettings settings_;
  Buffer<float> contexts_, cosines_, trial_;
  Matrix<float> points_;
  std::vector<Index> offsets_;
  std::vector<WordId> neighbours_;
  std::vector<float> ones_;
  std::vector<int> nearest_;
};

}  // namespace

Senses find_senses(std::span<const WordId> ids, Input<float> table, std::span<const WordId> words,
                   Index count, const SenseSettings& settings, Progress& progress) {
  require(std::ssize(words) == table.rows, words.size(), " ids cannot have ", table.rows, " rows");
  const Index senses = settings.senses, size = senses * table.cols;
  require(senses > 0 && count >= 0 && count < (1 << 30) / senses, "cannot give ", senses,
          " senses to each of ", count, " words");
  Senses found{Buffer<float>(count * size, 0), text::map_ids(ids, words, settings.threads)};
  const Positions positions(found.labels, count, settings.threads);
  std::vector<Clusterer> clusterers;
  for (int i = 0; i < worker_count(settings.threads); ++i) {
    clusterers.emplace_back(ids, table, settings);
  }
  parallel_tasks(count, settings.threads, [&](Index word, int worker) {
    Clusterer& clusterer = clusterers[worker];
    const std::span<const Index> places = positions.of(word);
    const Index total = std::ssize(places), sampled = std::min(total, kSample);
    std::vector<Index> sample(sampled);
    for (Index i = 0; i < sampled; ++i) sample[i] = places[i * total / sampled];
    const Matrix<float> centres(found.centres.data() + word * size, senses, table.cols);
    clusterer.read(sample, progress);
    clusterer.cluster(mix_bits(mix_bits(settings.seed) + word), centres);

    for (Index begin = 0; begin < total; begin += kSample) {
      if (total > sampled) {
        clusterer.read(places.subspan(begin, std::min(kSample, total - begin)), progress);
      }
      const Index* place = &places[begin];
      for (const int sense : clusterer.assign(centres)) {
        found.labels[*place++] = static_cast<std::int32_t>(word * senses + sense);
      }
    }
    progress.advance(1);
  });
  return found;
}

}  // namespace nextword::vectors
