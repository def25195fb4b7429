#pragma once

namespace nextword::kernels {

// What a product rounds its float operands to. Sums and results are always float.
enum class Precision { kFull, kBfloat16 };

// Whether this CPU, at this level, can multiply in bfloat16; and whether that beats float.
bool has_bfloat16();
bool bfloat16_is_faster();

}  // namespace nextword::kernels
