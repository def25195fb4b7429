// nn.Tensor, with NumPy's operators and methods.
#include "nn/tensor.h"

#include <numeric>
#include <variant>

#include "base/errors.h"
#include "bindings/common.h"
#include "nn/ops.h"

namespace nextword::bindings {
namespace {

using nn::Tensor;
using nn::Variable;
using Class = py::class_<Variable, Tensor>;
using NoGil = py::call_guard<py::gil_scoped_release>;
using Values = py::array_t<float, py::array::c_style | py::array::forcecast>;

// For a method that names no argument. Otherwise pybind11 takes None as `self`: a null pointer.
const py::pos_only kSelf;

Tensor from_values(const Values& values, bool requires_grad) {
  const Tensor tensor = nn::make_tensor({values.shape(), values.shape() + values.ndim()});
  std::copy_n(values.data(), values.size(), tensor->data());
  tensor->requires_grad = requires_grad;
  return tensor;
}

// Shares the tensor's memory.
Array<float> values_of(const Tensor& tensor) {
  if (!tensor) throw py::type_error("None is no tensor");  // a method with *args cannot use kSelf
  return Array<float>(tensor->shape(), tensor->data(), py::cast(tensor));
}

Tensor as_tensor(const py::object& value) {
  if (py::isinstance<Variable>(value)) return value.cast<Tensor>();
  if (value.is_none()) throw py::type_error("a tensor cannot be combined with None");
  return from_values(Values(value), false);
}

nn::Shape shape_of(const py::array& array) { return {array.shape(), array.shape() + array.ndim()}; }

// NumPy works out shapes and strides, and words the errors, on an array that shares the memory.
Tensor copy_view(const Tensor& self, const py::array& view) {
  nn::Shape strides;
  for (py::ssize_t axis = 0; axis < view.ndim(); ++axis)
    strides.push_back(view.strides(axis) / view.itemsize());
  const Index offset = static_cast<const float*>(view.data()) - self->data();
  return without_gil(
      [&, shape = shape_of(view)] { return nn::rearrange(self, shape, strides, offset); });
}

Tensor select(const Tensor& self, const py::object& key) {
  py::list parts = py::isinstance<py::tuple>(key) ? key : py::make_tuple(key);
  bool is_view = true, has_ellipsis = false;
  for (const py::handle part : parts) {
    has_ellipsis |= part.is(py::ellipsis());
    is_view &= PyLong_CheckExact(part.ptr()) || py::isinstance<py::slice>(part) || part.is_none() ||
               part.is(py::ellipsis());
  }
  if (!has_ellipsis) parts.append(py::ellipsis());  // so that one element is still an array
  if (is_view) return copy_view(self, values_of(self)[py::tuple(parts)].cast<py::array>());
  require(self->size() < Index{1} << 31, "indexing by arrays is limited to 2^31 elements");
  Array<std::int32_t> places(self->shape());
  std::iota(places.mutable_data(), places.mutable_data() + places.size(), 0);
  const Array<std::int32_t> chosen(places[py::tuple(parts)]);
  return nn::embedding(nn::reshape(self, {self->size()}), as_span(chosen), shape_of(chosen));
}

using Axes = std::optional<std::variant<Index, std::vector<Index>>>;

Tensor sum(const Tensor& self, const Axes& axes, bool keepdims) {
  std::vector<bool> summed(self->rank(), !axes);
  if (axes) {
    const auto* one = std::get_if<Index>(&*axes);
    for (const Index axis : one ? std::vector{*one} : std::get<1>(*axes))
      summed[self->checked_axis(axis)] = true;
  }
  nn::Shape kept, dropped;
  for (Index axis = 0; axis < self->rank(); ++axis) {
    kept.push_back(summed[axis] ? 1 : self->shape()[axis]);
    if (!summed[axis]) dropped.push_back(kept.back());
  }
  const Tensor total = nn::sum_to(self, kept);
  return keepdims ? total : nn::reshape(total, dropped);
}

Tensor number(double value) {
  const Tensor tensor = nn::make_tensor({});
  *tensor->data() = static_cast<float>(value);
  return tensor;
}

Tensor mean(const Tensor& self, const Axes& axes, bool keepdims) {
  const Tensor total = sum(self, axes, keepdims);
  return nn::divide(total,
                    number(static_cast<double>(self->size() / std::max<Index>(total->size(), 1))));
}

// A maximum is one pooling window, over the axes from `first` to `last`.
Tensor max(const Tensor& self, std::optional<Index> axis, bool keepdims) {
  nn::Shape shape = self->shape();
  const auto first = shape.begin() + (axis ? self->checked_axis(*axis) : 0);
  const auto last = axis ? first + 1 : shape.end();
  const Index size = nn::element_count({first, last});
  require(size > 0, "an empty axis has no maximum");
  const nn::Shape folded{nn::element_count({shape.begin(), first}), size,
                         nn::element_count({last, shape.end()})};
  std::fill(first, last, 1);
  if (!keepdims) shape.erase(first, last);
  return nn::reshape(nn::max_pool(nn::reshape(self, folded), {1, size, 1, 1, 0}), shape);
}

Tensor negative(const Tensor& x) { return nn::multiply(x, number(-1)); }

Tensor minimum(const Tensor& a, const Tensor& b) {
  return negative(nn::maximum(negative(a), negative(b)));
}

Tensor product(const Tensor& a, const Tensor& b) {
  if (b->rank() != 1) return nn::dense(a, b, nullptr, nn::Activation::kLinear, false);
  const Tensor column = product(a, nn::reshape(b, {b->size(), 1}));
  return nn::reshape(column, {column->shape().begin(), column->shape().end() - 1});
}

void bind_arithmetic(Class& tensor) {
  using Binary = Tensor (*)(const Tensor&, const Tensor&);
  const auto bind = [&](const std::string& name, Binary op, bool reflected) {
    tensor.def(
        name.c_str(),
        [=](const Tensor& self, const py::object& value) {
          const Tensor other = as_tensor(value);
          return without_gil([&] { return reflected ? op(other, self) : op(self, other); });
        },
        "other"_a);
  };
  for (const auto& [name, op] : {std::pair("add", &nn::add),
                                 {"sub", &nn::subtract},
                                 {"mul", &nn::multiply},
                                 {"truediv", &nn::divide},
                                 {"matmul", &product}}) {
    bind(message("__", name, "__"), op, false);
    bind(message("__r", name, "__"), op, true);
  }
  // Comparisons have no gradient, so NumPy makes them.
  for (const char* name : {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"}) {
    tensor.def(
        name,
        [=](const Tensor& self, const py::object& value) -> py::object {
          return values_of(self).attr(name)(py::module_::import("numpy").attr("asarray")(value));
        },
        "other"_a);
  }
  tensor.def("__hash__", [](const Tensor& self) { return std::hash<Tensor>()(self); }, kSelf);
  bind("maximum", &nn::maximum, false);
  bind("minimum", &minimum, false);
  for (const auto& [name, f] : {std::pair("exp", nn::Activation::kExp),
                                {"tanh", nn::Activation::kTanh},
                                {"sigmoid", nn::Activation::kSigmoid},
                                {"relu", nn::Activation::kRelu},
                                {"softplus", nn::Activation::kSoftplus}}) {
    tensor.def(
        name, [function = f](const Tensor& self) { return nn::activate(self, function); }, kSelf,
        NoGil());
  }
  tensor.def("__neg__", &negative, kSelf, NoGil())
      .def(
          "__abs__", [](const Tensor& self) { return nn::maximum(self, negative(self)); }, kSelf,
          NoGil())
      .def("__pow__", &nn::power, "exponent"_a, NoGil())
      .def("log", &nn::log, kSelf, NoGil())
      .def("softmax", &nn::softmax, kSelf, NoGil(), "Over the last axis.")
      .def("log_softmax", &nn::log_softmax, kSelf, NoGil(), "Over the last axis.")
      .def("sum", &sum, "axis"_a = py::none(), "keepdims"_a = false, NoGil())
      .def("mean", &mean, "axis"_a = py::none(), "keepdims"_a = false, NoGil())
      .def("max", &max, "axis"_a = py::none(), "keepdims"_a = false, NoGil());
}

void bind_shaping(Class& tensor) {
  using Numbers = py::Args<py::object>;
  tensor.def("__getitem__", &select, "key"_a)
      .def(
          "__len__", [](const Tensor& self) { return py::len(values_of(self)); }, kSelf)
      .def("reshape",
           [](const Tensor& self, const Numbers& shape) {
             return nn::reshape(self, shape_of(values_of(self).attr("reshape")(*shape)));
           })
      .def("transpose", [](const Tensor& self, const Numbers& axes) {
        return copy_view(self, values_of(self).attr("transpose")(*axes));
      });
}

}  // namespace

void bind_tensor(py::module_& module) {
  Class tensor(module, "Tensor", "A float32 array that records what is computed from it.");
  tensor.def(py::init(&from_values), "values"_a, "requires_grad"_a = false)
      .def_property_readonly(
          "shape",
          [](const Variable& self) {
            return py::typing::Tuple<py::int_, py::ellipsis>(py::cast(self.shape()));
          })
      .def_readwrite("requires_grad", &Variable::requires_grad)
      .def("numpy", &values_of, kSelf, "The values. The array shares the tensor's memory.")
      .def("item",
           [](const Variable& self) {
             if (self.size() != 1)
               fail("shape ", nn::describe(self.shape()), " is no single number");
             return *self.data();
           })
      .def_property_readonly(
          "grad",
          [](Variable& self) -> py::object {
            Array<float> copy(self.shape());  // first, since Python must not run under the lock
            const std::scoped_lock lock(self.mutex);
            if (self.gradient.empty()) return py::none();
            self.gradient.make_dense(self.size());
            std::copy_n(self.gradient.values(), self.size(), copy.mutable_data());
            return copy;
          },
          "A copy of the gradient that backward() has added up, if any.")
      .def(
          "__array__",
          [](const Tensor& self, const py::object& dtype, const py::object& copy) -> py::object {
            return values_of(self).attr("astype")(dtype.is_none() ? py::dtype::of<float>() : dtype,
                                                  "copy"_a = py::bool_(copy));
          },
          "dtype"_a = py::none(), "copy"_a = py::none())
      .def(
          "__repr__",
          [](const Tensor& self) {
            return py::str("Tensor({}{})")
                .format(values_of(self), self->requires_grad ? ", requires_grad=True" : "");
          },
          kSelf)
      .def(
          "__bool__", [](const Tensor& self) { return bool(py::bool_(values_of(self))); }, kSelf)
      .def(
          "detach",
          [](const Tensor& self) { return std::make_shared<Variable>(self, self->shape()); }, kSelf,
          "The same values, cut off from what they were computed from.")
      .def("zero_grad",
           [](Variable& self) {
             const std::scoped_lock lock(self.mutex);
             self.gradient.clear();
           })
      .def("backward", &nn::backward, kSelf, NoGil(),
           "Adds this number's gradient to `grad` in each tensor that was made with requires_grad.")
      .def(py::pickle(
          [](const Tensor& self) {
            return std::pair(Values(values_of(self)), self->requires_grad);
          },
          [](const std::pair<Values, bool>& state) {
            return from_values(state.first, state.second);
          }));
  bind_arithmetic(tensor);
  bind_shaping(tensor);
  tensor.attr("__array_ufunc__") = py::none();  // NumPy's operators then defer to ours
}

}  // namespace nextword::bindings
