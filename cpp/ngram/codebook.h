#pragma once

#include <bit>
#include <vector>

#include "ngram/level.h"

namespace nextword::ngram {

// 256 floats, in rising order, that stand in for many with little squared error. Zero and minus
// infinity stay exact.
class Codebook {
 public:
  Codebook(Index count, FunctionRef<float(Index)> value, int threads);

  // For a value that the codebook was made from.
  std::uint32_t code(float value) const { return codes_[bin(value)]; }

  const std::vector<float>& values() const { return values_; }

 private:
  // A bin is a float rounded to 10 bits after the point.
  static constexpr int kShift = 13;
  static constexpr Index kBins = Index{1} << (32 - kShift);

  static std::uint32_t bin(float value) {
    const std::uint32_t bin = (std::bit_cast<std::uint32_t>(value) + (1 << (kShift - 1))) >> kShift;
    return bin == kBins / 2 ? 0 : bin;  // -0 is 0
  }

  std::vector<std::uint8_t> codes_;
  std::vector<float> values_;
};

}  // namespace nextword::ngram
