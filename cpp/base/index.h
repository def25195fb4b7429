// The integer type of sizes and positions, and arithmetic on it.
#pragma once

#include <cstdint>

namespace nextword {

using Index = std::int64_t;

constexpr Index ceil_div(Index n, Index divisor) { return (n + divisor - 1) / divisor; }
constexpr Index round_up(Index n, Index multiple) { return ceil_div(n, multiple) * multiple; }

}  // namespace nextword
