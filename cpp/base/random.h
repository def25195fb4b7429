#pragma once

#include <cstdint>

namespace nextword {

// A bijection in which every input bit reaches every output bit: SplitMix64's finaliser.
constexpr std::uint64_t mix_bits(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// MurmurHash3's finaliser, on a 32-bit number or a vector of them, for loops that draw a number for
// each element: 32-bit multiplies vectorise on every CPU level.
template <typename Uint32s>
constexpr Uint32s scramble(Uint32s h) {
  h = (h ^ (h >> 16)) * 0x85ebca6b;
  h = (h ^ (h >> 13)) * 0xc2b2ae35;
  return h ^ (h >> 16);
}

// SplitMix64 (Steele, Lea and Flood 2014). Its state is one word, so each piece of work can have
// a stream of its own and results need not depend on which thread runs it. The standard
// library's distributions are avoided because their output differs between platforms.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(mix_bits(mix_bits(seed + kStep) + stream)) {}

  std::uint64_t bits() { return mix_bits(state_ += kStep); }

  // In [0, 1).
  float uniform() { return static_cast<float>(static_cast<int>(bits() >> 40)) * 0x1p-24f; }

  // In [0, bound).
  std::uint32_t below(std::uint32_t bound) {
    return static_cast<std::uint32_t>(((bits() >> 32) * bound) >> 32);
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;
  std::uint64_t state_;
};

}  // namespace nextword
