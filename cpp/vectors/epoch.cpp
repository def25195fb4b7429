#include "vectors/epoch.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nextword::vectors {
namespace {

// A small text is cut finer, so that the rate still falls smoothly.
constexpr Index kSmallestChunk = 64, kChunksWanted = 256;
constexpr double kLastRate = 0.004;  // of the first: gensim's 0.0001 for 0.025

// A window of random width gives nearer neighbours more weight.
void cut_windows(const Passage& passage, Index widest, Random random,
                 std::vector<Window>& windows) {
  const std::vector<WordId>& rows = passage.rows;
  windows.resize(passage.end - passage.begin);
  std::size_t count = 0;
  std::int32_t line_begin = 0, line_end = 0;
  for (auto centre = static_cast<std::int32_t>(passage.begin); centre < passage.end; ++centre) {
    if (rows[centre] == kLineEnd) continue;
    if (centre >= line_end) {
      for (line_begin = centre; rows[line_begin - 1] != kLineEnd;) --line_begin;
      for (line_end = centre; rows[line_end] != kLineEnd;) ++line_end;
    }
    const std::int32_t reach = 1 + random.below(static_cast<std::uint32_t>(widest));
    const std::int32_t first = std::max(centre - reach, line_begin);
    const std::int32_t neighbours = std::min(centre + reach + 1, line_end) - first - 1;
    windows[count] = {centre, first, neighbours};
    count += neighbours > 0;
  }
  windows.resize(count);
}

}  // namespace

Epoch::Epoch(const Settings& settings, const Subsampler& subsampler, std::span<const WordId> ids,
             Index number, Index largest_chunk, Index rank)
    : settings_(settings),
      subsampler_(subsampler),
      ids_(ids),
      number_(number),
      chunk_size_(std::clamp(tokens() / kChunksWanted, kSmallestChunk, largest_chunk)),
      order_(ceil_div(tokens(), chunk_size_)) {
  Random random(settings.seed, 1 + number + (rank << 32));  // stream 0 makes the starting vectors
  subsampling_key_ = random.bits();
  chunk_seed_ = random.bits();
  std::iota(order_.begin(), order_.end(), 0);
  for (Index i = chunks() - 1; i > 0; --i) {
    std::swap(order_[i], order_[random.below(static_cast<std::uint32_t>(i + 1))]);
  }
}

void Epoch::select(Index run, Index runs) {
  first_ = std::ssize(order_) * run / runs;
  last_ = std::ssize(order_) * (run + 1) / runs;
}

float Epoch::rate(double within) const {
  const double elapsed = (number_ + within) / settings_.epochs;
  const double fallen = settings_.subwords ? elapsed : elapsed * elapsed;
  return static_cast<float>(settings_.learning_rate * std::lerp(1, kLastRate, fallen));
}

void Epoch::read(Index turn, Chunk& chunk) const {
  const Index begin = order_[first_ + turn] * chunk_size_;
  const Index end = std::min(begin + chunk_size_, tokens());
  Random random(chunk_seed_, first_ + turn);
  chunk.tokens = end - begin;
  chunk.rate = rate(static_cast<double>(first_ + turn) / order_.size());
  chunk.noise_seed = random.bits();
  subsampler_.read(ids_, begin, end, settings_.window, subsampling_key_, chunk.passage);
  cut_windows(chunk.passage, settings_.window, random, chunk.windows);
}

}  // namespace nextword::vectors
