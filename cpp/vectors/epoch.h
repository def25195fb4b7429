#pragma once

#include <span>
#include <vector>

#include "base/random.h"
#include "vectors/settings.h"
#include "vectors/subsampler.h"

namespace nextword::vectors {

// A word with at least one neighbour. Places are in a passage; the neighbours skip the centre.
struct Window {
  std::int32_t centre, first, neighbours;
};

// A thread's unit of work, with every random choice made.
struct Chunk {
  Index tokens = 0;  // before subsampling
  Passage passage;
  std::vector<Window> windows;
  std::uint64_t noise_seed = 0;
  float rate = 0;
};

// One pass over a text, as chunks in random order. Over all the epochs the rate falls as 1 - t^2;
// but as 1 - t with subwords, whose syntactic analogies suffer from more.
class Epoch {
 public:
  Epoch(const Settings& settings, const Subsampler& subsampler, std::span<const WordId> ids,
        Index number, Index largest_chunk, Index rank);

  // Leaves in view only one of so many equal runs of the chunks.
  void select(Index run, Index runs);

  Index tokens() const { return std::ssize(ids_); }
  Index chunks() const { return last_ - first_; }
  float rate(double within) const;  // after that share of the whole epoch
  void read(Index turn, Chunk& chunk) const;

 private:
  const Settings& settings_;
  const Subsampler& subsampler_;
  std::span<const WordId> ids_;
  Index number_, chunk_size_;
  std::uint64_t subsampling_key_, chunk_seed_;
  std::vector<Index> order_;
  Index first_ = 0, last_ = std::ssize(order_);
};

}  // namespace nextword::vectors
