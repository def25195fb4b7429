// Arrays of any rank and strides, as NumPy lays them out, and a way through several at once.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "base/function_ref.h"
#include "base/index.h"

namespace nextword::kernels {

using Extents = std::span<const std::ptrdiff_t>;

inline constexpr int kMaxRank = 64;

// A view that borrows its shape and strides too.
template <typename T>
struct Strided {
  int rank() const { return static_cast<int>(shape.size()); }
  Index stride(int axis) const { return byte_strides[axis] / Index{sizeof(T)}; }

  T* data = nullptr;
  Extents shape;
  const std::ptrdiff_t* byte_strides = nullptr;
};

// Visits the positions of a shape in up to four arrays, in the order of the first one's memory.
// Axes that continue each other in every array become one, so contiguous arrays make one run.
class Walk {
 public:
  using Offsets = std::array<Index, 4>;  // in elements, one for each array

  void add_axis(Index size, const Offsets& strides);

  Index positions() const { return positions_; }

  // Calls body(first, count, step) for each run of evenly spaced positions.
  void for_runs(Index grain, int threads,
                FunctionRef<void(const Offsets&, Index, const Offsets&)> body);

 private:
  struct Axis {
    Index size;
    Offsets strides;
  };

  void merge_axes();

  Axis axes_[kMaxRank];  // innermost first
  int rank_ = 0;
  Index positions_ = 1;
};

}  // namespace nextword::kernels
