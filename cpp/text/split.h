// Splitting bytes at ASCII white space.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "text/string_table.h"

namespace nextword::text {

// Which bytes up to 0x20 separate tokens and which end lines, a bit for each.
struct Separators {
  std::uint64_t spaces;
  std::uint64_t line_ends;
};

inline constexpr std::uint64_t kCSpaces = 1ull << ' ' | 0x1full << '\t';  // \t \n \v \f \r

// As str.split() and Python's text files have it.
inline constexpr Separators kPythonSeparators{kCSpaces | 0xfull << 0x1c, 1 << '\n' | 1 << '\r'};

// As KenLM has it.
inline constexpr Separators kVerbatimSeparators{kCSpaces, 1 << '\n'};

// The first byte from `at` on that is a space or a control character, looking at eight at a time.
inline const char* find_low_byte(const char* at, const char* end) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  for (; end - at >= 8; at += 8) {
    std::uint64_t bytes;
    std::memcpy(&bytes, at, 8);
    const std::uint64_t low = (bytes - 0x21 * kOnes) & ~bytes & 0x80 * kOnes;
    if (low != 0) return at + std::countr_zero(low) / 8;
  }
  while (at < end && static_cast<unsigned char>(*at) > ' ') ++at;
  return at;
}

// Calls on_token(key) for each token and on_line_end() for each line end; "\r\n" is one.
template <typename OnToken, typename OnLineEnd>
void split(std::string_view text, Separators separators, OnToken on_token, OnLineEnd on_line_end) {
  const char* const end = text.data() + text.size();
  for (const char* start = text.data(); start < end;) {
    const char* stop = find_low_byte(start, end);
    while (stop < end && !(separators.spaces >> *stop & 1)) stop = find_low_byte(stop + 1, end);
    if (stop > start) on_token(StringTable::Key({start, stop}, end));
    if (stop == end) break;
    start = stop + 1;
    if (separators.line_ends >> *stop & 1) {
      if (!(*stop == '\r' && start < end && *start == '\n')) on_line_end();
    }
  }
}

}  // namespace nextword::text
