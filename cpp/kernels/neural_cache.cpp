#include "kernels/neural_cache.h"

#include <limits>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/pool.h"
#include "kernels/functions.h"
#include "kernels/matmul.h"
#include "kernels/softmax.h"

namespace nextword::kernels {
namespace {

// Positions whose similarities come from one product.
constexpr Index kQueries = 96;

float share_of(std::int32_t word, const std::int32_t* words, float* similarities, Index size,
               float sharpness) {
  if (size == 0) return std::numeric_limits<float>::quiet_NaN();
  for (Index i = 0; i < size; ++i) similarities[i] *= sharpness;
  softmax<float>({similarities, 1, size}, {similarities, 1, size}, 1);
  Vector<float> sum{};
  for_lanes<float>(size, [&](Index i, int n) {
    sum += load(words + i, n) == word ? load(similarities + i, n) : Vector<float>{};
  });
  return sum_lanes(sum);
}

}  // namespace

void cache_probabilities(Matrix<const float> vectors, std::span<const std::int32_t> words,
                         std::span<const Index> earliest, float sharpness, float* probabilities,
                         int threads) {
  const Index count = std::ssize(earliest), history = vectors.rows - count;
  require(std::ssize(words) == vectors.rows && history >= 0, vectors.rows, " vectors for ",
          words.size(), " words and ", count, " queries");
  for (Index t = 0; t < count; ++t) {
    require(earliest[t] >= (t == 0 ? 0 : earliest[t - 1]) && earliest[t] <= history + t,
            "position ", history + t, " cannot look back to ", earliest[t]);
  }
  parallel_tasks(ceil_div(count, kQueries), threads, [&](Index block, int) {
    const Index begin = block * kQueries, rows = std::min(kQueries, count - begin);
    const Index first = earliest[begin], keys = history + begin + rows - first;
    const Pooled<float> storage(rows * keys);
    const Matrix<float> similarities(storage.data(), rows, keys);
    matmul<float>(vectors.row_range(history + begin, rows),
                  vectors.row_range(first, keys).transposed(), similarities, 1);
    for (Index t = begin; t < begin + rows; ++t) {
      const Index from = earliest[t], at = history + t;
      probabilities[t] = share_of(words[at], &words[from], &similarities(t - begin, from - first),
                                  at - from, sharpness);
    }
  });
}

}  // namespace nextword::kernels
