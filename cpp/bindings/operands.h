// NumPy arrays as the kernels' arguments and results. A small call is all overhead, so the usual
// case calls nothing in Python and allocates only the result.
#pragma once

#include <initializer_list>
#include <string>

#include "bindings/common.h"
#include "kernels/strided.h"

namespace nextword::bindings {

using kernels::Extents;

// As Python prints a shape.
std::string describe(Extents shape);

inline Extents shape_of(const py::array& array) {
  return {array.shape(), static_cast<std::size_t>(array.ndim())};
}

template <typename T>
kernels::Strided<T> strided(const py::array& array) {
  return {static_cast<T*>(const_cast<void*>(array.data())), shape_of(array), array.strides()};
}

// A shape under construction.
class Shape {
 public:
  explicit Shape(Extents start = {}) { append(start); }
  Shape(std::initializer_list<std::ptrdiff_t> sizes) { append(sizes); }

  void append(std::ptrdiff_t size) { sizes_[rank_++] = size; }
  void append(Extents sizes) {
    for (const std::ptrdiff_t size : sizes) append(size);
  }
  operator Extents() const { return {sizes_, rank_}; }

 private:
  std::ptrdiff_t sizes_[kernels::kMaxRank];
  std::size_t rank_ = 0;
};

// An argument, which may be anything that numpy.asarray takes.
struct Operand {
  enum Presence { kRequired, kOptional };

  Operand(const char* label, py::handle value, Presence presence = kRequired);

  explicit operator bool() const { return static_cast<bool>(array); }
  Extents shape() const { return shape_of(array); }
  int rank() const { return static_cast<int>(array.ndim()); }

  // Counts from the end if negative, and raises NumPy's AxisError.
  int axis(Index number) const;

  // `reason` is the argument that decides the shape. An absent operand passes.
  void require_shape(Extents wanted, const Operand& reason) const;

  // These copy only if they must.
  void convert(const py::dtype& type);
  void make_contiguous();

  const char* name;
  py::array array;  // null if absent
};

using Operands = std::initializer_list<Operand*>;

// Converts the operands to float32 if NumPy would, and otherwise to float64. True for float32.
bool convert_to_floats(Operands operands);

// Returns body<T>(), with the operands converted to T.
template <typename Body>
auto with_floats(Operands operands, const Body& body) {
  return convert_to_floats(operands) ? body.template operator()<float>()
                                     : body.template operator()<double>();
}

// Any object, which the stubs call an array.
using Output = py::typing::Union<py::array>;
using Threads = std::optional<int>;

// Where a kernel writes. That is `out` itself, unless `out` overlaps an operand or has a layout
// that the kernel cannot write: then it is a new array, which finish() copies to `out`.
class Result {
 public:
  enum Layout { kAny, kMatrices, kContiguous };

  // The kernel can work in place on `replaceable`. With kAny, a new array takes its order too.
  Result(py::handle out, const py::dtype& type, Extents shape, Layout layout, Operands operands,
         const Operand* replaceable = nullptr);

  const py::array& array() const { return array_; }

  // `out`, or the new array; like NumPy, a scalar in place of a new array of no dimensions.
  Output finish() const;

 private:
  py::handle out_;
  py::array array_;
};

// One of the `count` arrays in `out`, or None.
py::handle part_of(py::handle out, std::size_t index, std::size_t count);

// `threads` as the engine takes it.
int thread_count(Threads threads);

// Runs kernel() without the GIL, unless it is over in a microsecond: winning the GIL back from a
// busy thread takes milliseconds.
template <typename Kernel>
void compute(Index elements, const Kernel& kernel) {
  constexpr Index kBrief = 1 << 12;
  elements <= kBrief ? kernel() : without_gil(kernel);
}

}  // namespace nextword::bindings
