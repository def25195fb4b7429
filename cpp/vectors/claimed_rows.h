#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "text/word_id.h"
#include "vectors/matrix.h"

namespace nextword::vectors {

// One worker's view of a shared matrix during a round in which no worker sees another's updates.
//
// Each first claims the rows that it will use. A row that only one claims is trained in place,
// and any other in copies, which are merged in the workers' order. So timing decides nothing.
class ClaimedRows {
 public:
  using Team = std::span<ClaimedRows* const>;

  explicit ClaimedRows(Matrix& shared);

  // The stages of a round. Every worker must finish one before any starts the next.
  void claim(WordId row) { claims_[row / kBlock] |= bit(row); }
  void find_contested(Team team, Index place);
  void copy_contested();  // and then train
  void merge(Team team, Index place);

  // The row to read and write in this round.
  float* operator[](WordId row) const {
    const Block& block = blocks_[row / kBlock];
    const Index copied = block.copied >> row % kBlock & 1;
    const Index copy = block.first_copy + std::popcount(block.copied & (bit(row) - 1));
    return first_row_[copied] + (row + (-copied & (copy - row))) * stride_;
  }
  float* use(WordId row, Index /*scores*/) const { return (*this)[row]; }

 private:
  using Bits = std::uint64_t;
  static constexpr std::uint32_t kBlock = 64;

  struct Block {
    Bits copied;
    Index first_copy;
  };

  static Bits bit(WordId row) { return Bits{1} << row % kBlock; }
  float* shared(Index row) const { return first_row_[0] + row * stride_; }

  Index stride_;
  std::vector<Bits> claims_;
  std::vector<Block> blocks_;
  Matrix copies_, running_;
  std::vector<float*> queue_;  // rows to copy or to merge
  float* first_row_[2];        // shared and copied: indexed, since a branch could not be predicted
};

}  // namespace nextword::vectors
