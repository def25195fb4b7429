// nn.Tensor
#include "nn/tensor.h"

#include "base/errors.h"
#include "bindings/common.h"

namespace nextword::bindings {
namespace {

using nn::Tensor;
using nn::Variable;
using Values = py::array_t<float, py::array::c_style | py::array::forcecast>;

Tensor from_values(const Values& values, bool requires_grad) {
  const Tensor tensor = nn::make_tensor({values.shape(), values.shape() + values.ndim()});
  std::copy_n(values.data(), values.size(), tensor->data());
  tensor->requires_grad = requires_grad;
  return tensor;
}

// Shares the tensor's memory.
Array<float> values_of(const Tensor& tensor) {
  return Array<float>(tensor->shape(), tensor->data(), py::cast(tensor));
}

}  // namespace

void bind_tensor(py::module_& module) {
  py::class_<Variable, Tensor>(module, "Tensor",
                               "A float32 array that records what is computed from it.")
      .def(py::init(&from_values), "values"_a, "requires_grad"_a = false)
      .def_property_readonly(
          "shape",
          [](const Variable& self) {
            return py::typing::Tuple<py::int_, py::ellipsis>(py::cast(self.shape()));
          })
      .def_readonly("requires_grad", &Variable::requires_grad)
      .def("numpy", &values_of, "The values. The array shares the tensor's memory.")
      .def("item",
           [](const Variable& self) {
             if (self.size() != 1)
               fail("shape ", nn::describe(self.shape()), " is no single number");
             return *self.data();
           })
      .def_property_readonly(
          "grad",
          [](Variable& self) -> py::object {
            if (self.gradient.empty()) return py::none();
            self.gradient.make_dense(self.size());
            return Array<float>(self.shape(), self.gradient.values());
          },
          "A copy of the gradient that backward() has added up, if any.")
      .def("zero_grad", [](Variable& self) { self.gradient.clear(); })
      .def("backward", &nn::backward, py::call_guard<py::gil_scoped_release>(),
           "Adds this number's gradient to `grad` in each tensor that was made with requires_grad.")
      .def(py::pickle(
          [](const Tensor& self) {
            return std::pair(Values(values_of(self)), self->requires_grad);
          },
          [](const std::pair<Values, bool>& state) {
            return from_values(state.first, state.second);
          }));
}

}  // namespace nextword::bindings
