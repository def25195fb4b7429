#include "bindings/operands.h"

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/pool.h"

namespace nextword::bindings {
namespace {

// py::array's own constructors take the shape in vectors, which cost as much as a small kernel.
using Api = py::detail::npy_api;

py::object numpy(const char* name) { return py::module_::import("numpy").attr(name); }

std::string text(py::handle value) { return py::str(value); }

py::array no_array() { return py::reinterpret_steal<py::array>(py::handle()); }

// Large arrays borrow from the pool. Fresh memory would cost more in page faults than most
// kernels take, and NumPy's is not aligned to a cache line.
py::array new_array(const py::dtype& type, Extents shape) {
  constexpr double kPooledBytes = 64 << 10, kTooManyBytes = 1e15;
  const double bytes =
      std::accumulate(shape.begin(), shape.end(), 1.0 * type.itemsize(), std::multiplies());
  if (bytes >= kPooledBytes && bytes < kTooManyBytes) {
    auto block = std::make_unique<Pooled<char>>(static_cast<Index>(bytes));
    const py::capsule owner(block.get(), [](void* p) { delete static_cast<Pooled<char>*>(p); });
    return py::array(type, shape, block.release()->data(), owner);
  }
  const Api& api = Api::get();
  PyObject* array = api.PyArray_NewFromDescr_(api.PyArray_Type_, type.inc_ref().ptr(),
                                              static_cast<int>(shape.size()), shape.data(), nullptr,
                                              nullptr, 0, nullptr);
  if (array == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::array>(array);
}

bool is_aligned(const py::array& array) { return array.flags() & Api::NPY_ARRAY_ALIGNED_; }
bool is_contiguous(const py::array& array) { return array.flags() & py::array::c_style; }

bool has_type(const py::array& array, const py::dtype& type) {
  return array.dtype().is(type) || array.dtype().equal(type);
}

// The bytes from an array's lowest element to the end of its highest.
std::pair<const char*, const char*> bounds(const py::array& array) {
  const char *low = static_cast<const char*>(array.data()), *high = low + array.itemsize();
  for (py::ssize_t axis = 0; axis < array.ndim(); ++axis) {
    const py::ssize_t reach = (array.shape()[axis] - 1) * array.strides()[axis];
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

bool may_overlap(const py::array& a, const py::array& b) {
  const auto [a_low, a_high] = bounds(a);
  const auto [b_low, b_high] = bounds(b);
  return a_low < b_high && b_low < a_high;
}

bool same_place(const py::array& a, const py::array& b) {
  return a.data() == b.data() && std::ranges::equal(shape_of(a), shape_of(b)) &&
         std::equal(a.strides(), a.strides() + a.ndim(), b.strides());
}

bool has_layout(const py::array& array, Result::Layout layout) {
  if (layout == Result::kAny || is_contiguous(array)) return true;
  const auto dense = [&](py::ssize_t back) {
    return array.ndim() >= back && array.strides(array.ndim() - back) == array.itemsize();
  };
  return layout == Result::kMatrices && (dense(1) || dense(2));
}

py::array checked_out(py::handle out, const py::dtype& type, Extents shape) {
  if (!py::isinstance<py::array>(out)) {
    throw py::type_error(message("out must be a NumPy array, not ", Py_TYPE(out.ptr())->tp_name));
  }
  const auto array = py::reinterpret_borrow<py::array>(out);
  if (!has_type(array, type)) {
    throw py::type_error(
        message("out is ", text(array.dtype()), ", but the result is ", text(type)));
  }
  if (!std::ranges::equal(shape_of(array), shape)) {
    fail("out has shape ", describe(shape_of(array)), ", but the result has ", describe(shape));
  }
  require(array.writeable(), "out is read-only");
  return array;
}

}  // namespace

std::string describe(Extents shape) {
  return text(py::tuple(py::cast(std::vector(shape.begin(), shape.end()))));
}

Operand::Operand(const char* label, py::handle value, Presence presence)
    : name(label), array(no_array()) {
  if (py::isinstance<py::array>(value)) {
    array = py::reinterpret_borrow<py::array>(value);
  } else if (presence == kRequired || !value.is_none()) {
    array = numpy("asarray")(value);
  }
}

int Operand::axis(Index number) const {
  if (number < -rank() || number >= rank()) {
    const py::object error = numpy("exceptions").attr("AxisError");
    py::set_error(error, error(number, rank()));
    throw py::error_already_set();
  }
  return static_cast<int>(number < 0 ? number + rank() : number);
}

void Operand::require_shape(Extents wanted, const Operand& reason) const {
  if (!array || std::ranges::equal(shape(), wanted)) return;
  fail(name, " has shape ", describe(shape()), ", but ", reason.name, " of shape ",
       describe(reason.shape()), " calls for ", describe(wanted));
}

void Operand::convert(const py::dtype& type) {
  if (array && !(has_type(array, type) && is_aligned(array))) array = array.attr("astype")(type);
}

void Operand::make_contiguous() {
  if (array && !is_contiguous(array)) array = array.attr("copy")();
}

bool convert_to_floats(Operands operands) {
  bool single = true;
  for (const Operand* operand : operands) {
    if (!*operand) continue;
    const py::dtype type = operand->array.dtype();
    const char kind = type.kind();
    if ((kind != 'f' && kind != 'i' && kind != 'u' && kind != 'b') || type.itemsize() > 8) {
      throw py::type_error(message(operand->name, " holds ", text(type),
                                   "; the kernels take real numbers up to float64"));
    }
    single &= type.itemsize() <= (kind == 'f' ? 4 : 2);
  }
  const py::dtype type = single ? py::dtype::of<float>() : py::dtype::of<double>();
  for (Operand* operand : operands) operand->convert(type);
  return single;
}

Result::Result(py::handle out, const py::dtype& type, Extents shape, Layout layout,
               Operands operands, const Operand* replaceable)
    : out_(out), array_(no_array()) {
  if (!out.is_none()) {
    array_ = checked_out(out, type, shape);
    const auto in_the_way = [&](const Operand* operand) {
      return *operand && may_overlap(operand->array, array_) &&
             !(operand == replaceable && same_place(operand->array, array_));
    };
    if (is_aligned(array_) && has_layout(array_, layout) &&
        std::ranges::none_of(operands, in_the_way)) {
      return;
    }
  }
  if (layout == kAny && replaceable != nullptr && !is_contiguous(replaceable->array)) {
    array_ = numpy("empty_like")(replaceable->array, "subok"_a = false);
  } else {
    array_ = new_array(type, shape);
  }
}

Output Result::finish() const {
  if (out_.is_none())
    return array_.ndim() == 0 ? py::object(array_[py::tuple()]) : py::object(array_);
  if (!array_.is(out_)) numpy("copyto")(out_, array_);
  return py::reinterpret_borrow<py::object>(out_);
}

py::handle part_of(py::handle out, std::size_t index, std::size_t count) {
  if (out.is_none()) return out;
  if (!py::isinstance<py::tuple>(out)) {
    throw py::type_error(
        message("out must be a tuple of ", count, " arrays, not ", Py_TYPE(out.ptr())->tp_name));
  }
  require(py::len(out) == count, "out holds ", py::len(out), " arrays, but there are ", count,
          " results");
  return PyTuple_GET_ITEM(out.ptr(), index);
}

int thread_count(Threads threads) {
  require(threads.value_or(1) >= 1, "threads must be at least 1, not ", threads.value_or(1));
  return threads.value_or(0);
}

}  // namespace nextword::bindings
