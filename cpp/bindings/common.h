// What all bindings share: arrays that cross without a copy, and work without the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/typing.h>

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/progress.h"

namespace nextword::bindings {

namespace py = pybind11;
using namespace pybind11::literals;

// A contiguous array. An argument is converted only where that loses nothing.
template <typename T>
using Array = py::array_t<T, py::array::c_style>;

template <typename T>
std::span<const T> as_span(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

// Hands a Buffer or a std::vector over to NumPy. The shape defaults to one dimension.
template <typename Container>
auto to_array(Container values, std::vector<py::ssize_t> shape = {}) {
  using T = std::remove_pointer_t<decltype(values.data())>;
  if (shape.empty()) shape.push_back(static_cast<py::ssize_t>(values.size()));
  auto owned = std::make_unique<Container>(std::move(values));
  const py::capsule owner(owned.get(), [](void* p) { delete static_cast<Container*>(p); });
  return Array<T>(std::move(shape), owned.release()->data(), owner);
}

// A read-only view of memory that `owner` keeps alive.
template <typename T>
Array<T> view_array(std::span<const T> values, py::handle owner) {
  Array<T> array(static_cast<py::ssize_t>(values.size()), values.data(), owner);
  array.attr("setflags")("write"_a = false);
  return array;
}

// The UTF-8 of a str, valid while the str lives.
inline std::string_view utf8(py::handle string) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
  if (data == nullptr) throw py::error_already_set();
  return {data, static_cast<std::size_t>(size)};
}

// Returns work(), run without the GIL.
template <typename Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release no_gil;
  return work();
}

// Called with the amount of work finished since its last call, as tqdm's `update` is.
using OnProgress = std::optional<py::typing::Callable<py::object(py::int_)>>;

// Returns work(progress), run without the GIL. Ctrl-C and exceptions from the callback cancel it.
template <typename Work>
auto interruptible(const OnProgress& on_progress, const Work& work) {
  Index reported = 0;
  Progress progress([&](Index done) {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (on_progress) (*on_progress)(done - std::exchange(reported, done));
  });
  const py::gil_scoped_release no_gil;
  if constexpr (std::is_void_v<decltype(work(progress))>) {
    work(progress);
    if (on_progress) progress.flush();
  } else {
    auto result = work(progress);
    if (on_progress) progress.flush();
    return result;
  }
}

}  // namespace nextword::bindings
