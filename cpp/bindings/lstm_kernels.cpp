// The LSTM functions of nextword._core.kernels.
#include "base/errors.h"
#include "bindings/operands.h"
#include "kernels/lstm_layer.h"

namespace nextword::bindings {
namespace {

using kernels::LstmLayer;
using kernels::Matrix;
constexpr auto kOptional = Operand::kOptional;

template <typename T>
const T* data_of(const Operand& operand) {
  return operand ? strided<const T>(operand.array).data : nullptr;
}

template <typename T>
T* data_of(const Result& result) {
  return strided<T>(result.array()).data;
}

// The arguments that all three functions share, checked against each other.
struct Layer {
  // `x` has a time axis or not, and then a batch axis or not.
  void check(bool has_time) {
    if (x.rank() != 1 + has_time && x.rank() != 2 + has_time) {
      fail("x has shape ", describe(x.shape()), "; it must be ",
           has_time ? "(steps, batch, inputs) or (steps, inputs)" : "(batch, inputs) or (inputs,)");
    }
    if (u.rank() != 2 || u.shape()[1] != 4 * u.shape()[0]) {
      fail("u has shape ", describe(u.shape()), "; it must be (units, 4 * units)");
    }
    const Index units = u.shape()[0];
    const Extents tokens = x.shape().first(x.rank() - 1), sequences = tokens.subspan(has_time);
    steps = has_time ? tokens[0] : 1;
    batch = sequences.empty() ? 1 : sequences[0];
    state_shape.append(sequences), state_shape.append(units);
    states_shape.append(tokens), states_shape.append(units);
    gates_shape.append(tokens), gates_shape.append(4 * units);
    w.require_shape(Shape{x.shape().back(), 4 * units},
                    w.rank() == 2 && w.shape()[1] != 4 * units ? u : x);
    b.require_shape(Shape{4 * units}, u);
    for (const Operand* state : {&h, &c}) {
      state->require_shape(state_shape,
                           *state && state->rank() > 0 && state->shape().back() != units ? u : x);
    }
  }

  // Sequences pack `u` once for all their steps, which dwarfs a copy of it or of `x`.
  template <typename T>
  LstmLayer<T> view(bool has_time) {
    for (Operand* operand : {&b, &h, &c}) operand->make_contiguous();
    if (has_time) u.make_contiguous();
    if (x.rank() == 3 && x.array.strides(0) != batch * x.array.strides(1)) x.make_contiguous();
    const auto matrix = [](const Operand& operand, Index rows) -> Matrix<const T> {
      const auto a = strided<const T>(operand.array);
      const int last = a.rank() - 1;
      if (operand.array.flags() & py::array::c_style) return {a.data, rows, a.shape[last]};
      return {a.data, rows, a.shape[last], a.stride(std::max(last - 1, 0)), a.stride(last)};
    };
    return {steps,
            batch,
            matrix(x, steps * batch),
            matrix(w, w.shape()[0]),
            matrix(u, u.shape()[0]),
            data_of<T>(b),
            data_of<T>(h),
            data_of<T>(c)};
  }

  Index work() const { return steps * batch * (w.array.size() + u.array.size()) / 8; }

  Operand x, w, u, b, h, c;
  Index steps = 0, batch = 0;
  Shape state_shape{Extents()}, states_shape{Extents()}, gates_shape{Extents()};
};

Layer layer_of(py::handle x, py::handle w, py::handle u, py::handle b, py::handle h, py::handle c,
               bool has_time) {
  Layer layer{{"x", x},           {"w", w}, {"u", u}, {"b", b, kOptional}, {"h", h, kOptional},
              {"c", c, kOptional}};
  layer.check(has_time);
  return layer;
}

auto lstm_step(py::handle x, py::handle w, py::handle u, py::handle b, py::handle h, py::handle c,
               py::handle out, Threads threads) {
  Layer l = layer_of(x, w, u, b, h, c, false);
  const Operands all = {&l.x, &l.w, &l.u, &l.b, &l.h, &l.c};
  return with_floats(all, [&, workers = thread_count(threads)]<typename T>() {
    const LstmLayer<T> layer = l.view<T>(false);
    const py::dtype type = l.x.array.dtype();
    const Result hidden(part_of(out, 0, 2), type, l.state_shape, Result::kContiguous, all, &l.h);
    const Result cell(part_of(out, 1, 2), type, l.state_shape, Result::kContiguous, all, &l.c);
    compute(l.work(), [&] { layer.step(data_of<T>(hidden), data_of<T>(cell), workers); });
    return std::tuple(hidden.finish(), cell.finish());
  });
}

auto lstm(py::handle x, py::handle w, py::handle u, py::handle b, py::handle h, py::handle c,
          py::handle out, Threads threads) {
  Layer l = layer_of(x, w, u, b, h, c, true);
  const Operands all = {&l.x, &l.w, &l.u, &l.b, &l.h, &l.c};
  return with_floats(all, [&, workers = thread_count(threads)]<typename T>() {
    const LstmLayer<T> layer = l.view<T>(true);
    const auto result = [&](int index, Extents shape) {
      return Result(part_of(out, index, 3), l.x.array.dtype(), shape, Result::kContiguous, all);
    };
    const Result hidden = result(0, l.states_shape), cells = result(1, l.states_shape);
    const Result gates = result(2, l.gates_shape);
    compute(l.work(), [&] {
      layer.forward({data_of<T>(hidden), data_of<T>(cells), data_of<T>(gates)}, workers);
    });
    return std::tuple(hidden.finish(), cells.finish(), gates.finish());
  });
}

auto lstm_backward(py::handle x, py::handle w, py::handle u, py::handle h, py::handle c,
                   const std::array<py::object, 3>& states, py::handle hidden_slopes,
                   py::handle cell_slopes, py::handle out, Threads threads) {
  Layer l = layer_of(x, w, u, py::none(), h, c, true);
  Operand hidden("states.hidden", states[0]), cells("states.cells", states[1]);
  Operand gates("states.gates", states[2]);
  Operand d_hidden("d_hidden", hidden_slopes, kOptional),
      d_cells("d_cells", cell_slopes, kOptional);
  for (Operand* operand : {&hidden, &cells, &gates, &d_hidden, &d_cells}) {
    operand->require_shape(operand == &gates ? l.gates_shape : l.states_shape, l.x);
    operand->make_contiguous();
  }
  const Operands all = {&l.x, &l.w, &l.u, &l.h, &l.c, &hidden, &cells, &gates, &d_hidden, &d_cells};
  return with_floats(all, [&, workers = thread_count(threads)]<typename T>() {
    const LstmLayer<T> layer = l.view<T>(true);
    const auto result = [&](int index, Extents shape) {
      return Result(part_of(out, index, 6), l.x.array.dtype(), shape, Result::kContiguous, all);
    };
    const Result dx = result(0, l.x.shape()), dw = result(1, l.w.shape());
    const Result du = result(2, l.u.shape()), db = result(3, l.u.shape().last(1));
    const Result dh = result(4, l.state_shape), dc = result(5, l.state_shape);
    compute(l.work(), [&] {
      layer.backward({data_of<T>(hidden), data_of<T>(cells), data_of<T>(gates)},
                     data_of<T>(d_hidden), data_of<T>(d_cells),
                     {data_of<T>(dx), data_of<T>(dw), data_of<T>(du), data_of<T>(db),
                      data_of<T>(dh), data_of<T>(dc)},
                     workers);
    });
    return std::tuple(dx.finish(), dw.finish(), du.finish(), db.finish(), dh.finish(), dc.finish());
  });
}

}  // namespace

void bind_lstm_kernels(py::module_& module) {
  const py::arg x("x"), w("w"), u("u"), b("b"), h("h"), c("c"), out("out"), threads("threads");
  module.def("lstm_step", &lstm_step, x, w, u, b, h, c, out, threads);
  module.def("lstm", &lstm, x, w, u, b, h, c, out, threads);
  module.def("lstm_backward", &lstm_backward, x, w, u, h, c, "states"_a, "d_hidden"_a, "d_cells"_a,
             out, threads);
}

}  // namespace nextword::bindings
