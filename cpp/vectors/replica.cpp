#include "vectors/replica.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/simd.h"
#include "text/ids.h"

namespace nextword::vectors {
namespace {

using Floats = simd::Vector<float>;
constexpr int kLanes = simd::kLanes<float>;
constexpr Index kRowsPerThread = 256;

// The scores times the learning rate in which a row's error falls by a factor of e.
constexpr float kSettlingAlong = 6.3f, kSettlingAcross = 180;
constexpr float kSmallChange = 0.02f;  // a squared length

// A change's part along a unit vector, and its squared length across it.
struct Parts {
  float along, across;
};

Parts parts_of(const float* change, std::span<const float> unit) {
  Floats products{}, squares{};
  for (Index d = 0; d < std::ssize(unit); d += kLanes) {
    const Floats x = simd::load(change + d);
    products += x * simd::load(&unit[d]);
    squares += x * x;
  }
  float along = 0, square = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    along += products[lane];
    square += squares[lane];
  }
  return {along, std::max(square - along * along, 0.0f)};
}

// One process would remove 1 - exp(-t) of an error, and each rank removes 1 - exp(-t / ranks).
// This is the first over the sum of the others, with u = exp(-t / ranks): the mean of u^k.
float damping(float t, int ranks) {
  const float u = std::exp(-t / ranks);
  float sum = 1;
  for (int k = 1; k < ranks; ++k) sum = 1 + u * sum;
  return sum / ranks;
}

}  // namespace

Replica::Replica(Matrix& matrix, int ranks, int threads)
    : matrix_(matrix), agreed_(matrix.rows(), matrix.dim()), ranks_(ranks), threads_(threads) {
  require(ranks > 1, "a replica needs several ranks");
  std::copy(matrix[0], matrix[matrix.rows()], agreed_[0]);
}

void Replica::find_changed(std::span<std::int32_t> flags) const {
  require(std::ssize(flags) <= matrix_.rows(), "there are only ", matrix_.rows(), " rows");
  parallel_for(std::ssize(flags), kRowsPerThread, threads_, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      flags[row] = std::memcmp(matrix_[row], agreed_[row], matrix_.dim() * sizeof(float)) != 0;
    }
  });
}

void Replica::check(std::span<const WordId> rows, std::span<const float> stiff,
                    Index numbers) const {
  text::check_ids(rows, matrix_.rows());
  require(std::ssize(stiff) == matrix_.stride() && numbers == std::ssize(rows) * change_size(),
          "the changes or the direction do not fit rows of ", matrix_.stride());
}

void Replica::take_changes(std::span<const WordId> rows, std::span<const float> stiff,
                           std::span<float> changes) const {
  check(rows, stiff, std::ssize(changes));
  const Index stride = matrix_.stride();
  parallel_for(std::ssize(rows), kRowsPerThread, threads_, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      float* const change = &changes[i * change_size()];
      const float *now = matrix_[rows[i]], *before = agreed_[rows[i]];
      for (Index d = 0; d < stride; d += kLanes) {
        simd::store(change + d, simd::load(now + d) - simd::load(before + d));
      }
      change[stride] = parts_of(change, stiff).across;
    }
  });
}

void Replica::agree(std::span<const WordId> rows, std::span<const float> stiff,
                    std::span<const float> sums, std::span<const float> scores, float rate) {
  check(rows, stiff, std::ssize(sums));
  text::check_ids(rows, std::ssize(scores));
  const Index stride = matrix_.stride();
  const float others = ranks_ - 1;
  parallel_for(std::ssize(rows), kRowsPerThread, threads_, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const float* const sum = &sums[i * change_size()];
      const auto [along, across] = parts_of(sum, stiff);
      const float time = scores[rows[i]] * rate, apart = sum[stride];
      // If a row settles sooner than is assumed, it overshoots, and the ranks' next changes are
      // large and alike. Taking the mean of such changes keeps the overshoot from growing.
      const float alike =
          std::clamp((across - apart) / (others * (apart + ranks_ * kSmallChange)), 0.0f, 1.0f);
      const float share =
          std::min(damping(time / kSettlingAcross, ranks_), 1 / (1 + others * alike * alike));
      const float extra = along * (damping(time / kSettlingAlong, ranks_) - share);
      float *const agreed = agreed_[rows[i]], *const own = matrix_[rows[i]];
      for (Index d = 0; d < stride; d += kLanes) {
        const Floats row =
            simd::load(agreed + d) + share * simd::load(sum + d) + extra * simd::load(&stiff[d]);
        simd::store(agreed + d, row);
        simd::store(own + d, row);
      }
    }
  });
}

}  // namespace nextword::vectors
