// A row of counts is made whole by one thread, which visits the word's occurrences and adds its
// neighbours into a dense row in its own cache. There is no hash table, no lock and no merging.
#include "vectors/cooccurrence.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/prefetch.h"
#include "base/random.h"
#include "vectors/grouping.h"

namespace nextword::vectors {
namespace {

constexpr Index kChunk = 1 << 16;

// Sums positive amounts by column, and then gives up those that it has in order.
class alignas(kCacheLine) Tally {
 public:
  explicit Tally(Index width) : sums_(width), seen_(width + 1), marks_(ceil_div(width, 64)) {}

  void add(WordId column, double amount) {
    seen_[size_] = column;
    size_ += sums_[column] == 0;
    sums_[column] += amount;
  }

  void move_to(Entries& entries) {
    const std::span seen(seen_.data(), std::exchange(size_, 0));
    put_in_order(seen);
    for (const WordId column : seen) entries.add(column, std::exchange(sums_[column], 0));
  }

 private:
  // Unless the columns are very few, a pass over a bit for each is quicker than comparing them.
  void put_in_order(std::span<WordId> columns) {
    if (16 * columns.size() < marks_.size()) return std::sort(columns.begin(), columns.end());
    for (const WordId column : columns) marks_[column / 64] |= std::uint64_t{1} << column % 64;
    WordId* next = columns.data();
    for (Index i = 0; i < std::ssize(marks_); ++i) {
      for (auto bits = std::exchange(marks_[i], 0); bits != 0; bits &= bits - 1) {
        *next++ = static_cast<WordId>(64 * i + std::countr_zero(bits));
      }
    }
  }

  std::vector<double> sums_;
  std::vector<WordId> seen_;
  std::vector<std::uint64_t> marks_;
  Index size_ = 0;
};

// The rows of the kept words, with kLineEnd after each line and at both ends.
Buffer<WordId> kept_text(std::span<const WordId> ids, const Subsampler& subsampler,
                         std::uint64_t seed, int threads) {
  const Index chunks = ceil_div(std::ssize(ids), kChunk);
  std::vector<Passage> passages(chunks);
  parallel_tasks(chunks, threads, [&](Index chunk, int) {
    const Index begin = chunk * kChunk, end = std::min(begin + kChunk, std::ssize(ids));
    subsampler.read(ids, begin, end, 0, mix_bits(seed), passages[chunk]);
  });
  std::vector<Index> starts{1};
  for (const Passage& one : passages) starts.push_back(starts.back() + one.end - one.begin);
  Buffer<WordId> text(starts.back() + 1);
  text[0] = text[starts.back()] = kLineEnd;
  parallel_tasks(chunks, threads, [&](Index chunk, int) {
    const Passage one = std::move(passages[chunk]);
    std::copy(one.rows.begin() + one.begin, one.rows.begin() + one.end, &text[starts[chunk]]);
  });
  return text;
}

}  // namespace

SparseRows count_neighbours(std::span<const WordId> ids, const Subsampler& subsampler, Index words,
                            std::span<const double> weights, std::uint64_t seed, int threads,
                            Progress& progress) {
  for (const double weight : weights) require(weight > 0, "a weight of ", weight, " is too low");
  const Buffer<WordId> text = kept_text(ids, subsampler, seed, threads);
  const Positions positions(text, words, threads);
  const Index window = std::ssize(weights), step = ceil_div(kChunk, window + 1);
  std::vector<Tally> tallies(worker_count(threads), Tally(words));
  return build_rows(positions.offsets, threads, [&](Index word, Entries& entries, int worker) {
    Tally& tally = tallies[worker];
    const std::span<const Index> places = positions.of(word);
    const auto ask = [&](Index i) {
      prefetch(&text[std::max<Index>(places[i] - window, 0)]);
      prefetch(&text[std::min(places[i] + window, text.size() - 1)]);
    };
    const auto count = [&](Index i) {
      const WordId* const here = &text[places[i]];
      for (Index d = 1; d <= window && here[-d] >= 0; ++d) tally.add(here[-d], weights[d - 1]);
      for (Index d = 1; d <= window && here[d] >= 0; ++d) tally.add(here[d], weights[d - 1]);
    };
    for (Index begin = 0; begin < std::ssize(places); begin += step) {
      const Index end = std::min(begin + step, std::ssize(places));
      pipeline(begin, end, ask, count);
      progress.advance(end - begin);
    }
    tally.move_to(entries);
  });
}

SparseRows merge_entries(const SparseView& matrix, int threads, Progress& progress) {
  std::vector<Tally> tallies(worker_count(threads), Tally(matrix.width));
  return build_rows(matrix.offsets, threads, [&](Index row, Entries& entries, int worker) {
    for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      if (matrix.values[at] > 0) tallies[worker].add(matrix.columns[at], matrix.values[at]);
    }
    tallies[worker].move_to(entries);
    if (row % 256 == 0) progress.advance(0);
  });
}

SparseRows positive_logs(const SparseView& matrix, std::span<const float> row_scales,
                         std::span<const float> column_scales, int threads, Progress& progress) {
  require(std::ssize(row_scales) == matrix.height() && std::ssize(column_scales) == matrix.width,
          "a matrix of ", matrix.height(), " by ", matrix.width, " cannot have ", row_scales.size(),
          " and ", column_scales.size(), " scales");
  return build_rows(matrix.offsets, threads, [&](Index row, Entries& entries, int) {
    for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      const float ratio = matrix.values[at] * row_scales[row] * column_scales[matrix.columns[at]];
      if (ratio > 1) entries.add(matrix.columns[at], std::log(ratio));
    }
    if (row % 256 == 0) progress.advance(0);
  });
}

}  // namespace nextword::vectors
