#pragma once

#include <cstdint>
#include <vector>

#include "base/buffer.h"
#include "text/word_id.h"

namespace nextword::vectors {

// Draws from a fixed distribution in constant time, by Walker's alias method: each of n equally
// likely buckets holds its own word and at most one other.
class AliasTable {
 public:
  explicit AliasTable(std::vector<double> weights);

  // The high half of the random bits chooses the bucket, and the low half chooses within it.
  WordId operator()(std::uint64_t bits) const {
    const auto own = static_cast<WordId>(((bits >> 32) * buckets_.size()) >> 32);
    const Bucket bucket = buckets_[own];
    const WordId keeps = -WordId{static_cast<std::uint32_t>(bits) < bucket.own_share};
    return (own & keeps) | (bucket.other & ~keeps);  // a branch here could not be predicted
  }

 private:
  struct Bucket {
    std::uint32_t own_share;  // out of 2^32
    WordId other;
  };

  Buffer<Bucket> buckets_;
};

}  // namespace nextword::vectors
