// The numbers of an ARPA file: logarithms to base 10, where a trie has natural ones.
//
// Nearly all have one digit before the point. Those after it are converted eight at a time, in one
// 64-bit integer, with no branch on how many there are.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <string_view>

namespace nextword::ngram::arpa {

inline constexpr std::uint64_t kEachByte = 0x0101010101010101, kZeros = '0' * kEachByte;

inline std::uint64_t load_eight(const char* bytes) {
  std::uint64_t eight;
  std::memcpy(&eight, bytes, 8);
  return eight;
}

// From 1 to 8 digits, as a number of eight with zeros after them. Negative if one is no digit.
inline std::int64_t parse_eight(const char* first, std::uint64_t count) {
  std::uint64_t digits = (load_eight(first) ^ kZeros) & ~std::uint64_t{0} >> (64 - 8 * count);
  if ((digits | (digits + 0x76 * kEachByte)) & 0x80 * kEachByte) return -1;
  digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
  return (digits * 10000 + (digits >> 32)) & 0xffffffff;
}

// Returns NaN for a field that is no number. It may read 8 bytes past the field.
inline float parse_logarithm(std::string_view field) {
  constexpr std::int64_t kEight = 100'000'000;
  const bool negative = field.starts_with('-');
  const char* const first = field.data() + negative;
  const std::uint64_t decimals = field.size() - negative - 2;
  if (decimals - 1 < 16 && first[1] == '.') [[likely]] {
    const unsigned whole = first[0] - '0';
    const std::int64_t high = parse_eight(first + 2, std::min<std::uint64_t>(decimals, 8));
    const std::int64_t low = decimals > 8 ? parse_eight(first + 10, decimals - 8) : 0;
    if (whole < 10 && (high | low) >= 0) {
      const std::int64_t scaled = (whole * kEight + high) * kEight + low;
      return static_cast<float>((negative ? -scaled : scaled) * (1e-16 * std::numbers::ln10));
    }
  }
  if (field == "0") return 0;
  if (field.starts_with('+')) field.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  if (error != std::errc{} || end != field.data() + field.size()) return NAN;
  return static_cast<float>(value * std::numbers::ln10);
}

// The most bytes that format_logarithm touches.
inline constexpr int kNumberBytes = 16;

// Writes up to seven decimals, and returns the end. The logarithm of zero is -99, by convention.
inline char* format_logarithm(float logarithm, char* out) {
  const double value = logarithm * std::numbers::log10e;
  if (!(std::abs(value) < 9.9)) [[unlikely]] {
    const float shown = std::isinf(value) ? -99 : static_cast<float>(value);
    return std::to_chars(out, out + kNumberBytes, shown).ptr;
  }
  const auto scaled = static_cast<std::uint32_t>(std::abs(value) * 1e7 + 0.5);
  std::uint64_t digits = scaled / 10000 | std::uint64_t{scaled % 10000} << 32;
  const std::uint64_t hundreds = (digits * 10486 >> 20) & 0x0000007f0000007f;
  digits = hundreds | (digits - 100 * hundreds) << 16;
  const std::uint64_t tens = (digits * 103 >> 10) & 0x000f000f000f000f;
  digits = tens | (digits - 10 * tens) << 8;
  const int decimals = 7 - std::countl_zero(digits | 1) / 8;

  *out = '-';
  out += (value < 0) & (scaled != 0);
  digits += kZeros;
  std::memcpy(out + 1, &digits, 8);
  out[0] = static_cast<char>(digits);
  out[1] = '.';
  return out + 1 + decimals + (decimals != 0);
}

}  // namespace nextword::ngram::arpa
