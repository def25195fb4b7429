#pragma once

#include <cstdint>

namespace nextword {

// A word's place in a vocabulary. Every vocabulary starts with these two.
using WordId = std::int32_t;

inline constexpr WordId kUnknown = 0;

// `</s>` when predicted and `<s>` as context. Neither marker ever plays the other's part, so one
// id serves both, and a text is one run of ids in which each sentence ends with kBoundary.
inline constexpr WordId kBoundary = 1;

}  // namespace nextword
