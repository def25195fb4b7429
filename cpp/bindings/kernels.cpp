// nextword._core.kernels. Each function checks shapes, finds room for the result, and calls one
// kernel. nextword/kernels.py holds the defaults and the documentation.
#include <algorithm>

#include "base/errors.h"
#include "bindings/operands.h"
#include "kernels/on_arrays.h"

namespace nextword::bindings {
namespace {

using kernels::Activation;
using kernels::OnArrays;

void product_shape(const Operand& a, const Operand& b, Shape& shape) {
  const auto refuse = [&](const auto&... why) {
    fail("cannot multiply shape ", describe(a.shape()), " by ", describe(b.shape()), ": ", why...);
  };
  if (a.rank() == 0 || b.rank() == 0) refuse("use * for a single number");
  const Index depth = a.shape().back(), rows = b.shape()[std::max(b.rank() - 2, 0)];
  if (depth != rows) refuse(depth, " columns meet ", rows, " rows");
  for (int back = std::max(a.rank(), b.rank()); back > 2; --back) {
    const auto size = [=](const Operand& x) {
      return back > x.rank() ? 1 : x.shape()[x.rank() - back];
    };
    if (size(a) != size(b) && size(a) != 1 && size(b) != 1) {
      refuse("stacks of ", size(a), " and ", size(b), " do not broadcast");
    }
    shape.append(size(a) == 1 ? size(b) : size(a));
  }
  if (a.rank() > 1) shape.append(a.shape()[a.rank() - 2]);
  if (b.rank() > 1) shape.append(b.shape().back());
}

Output matmul(py::handle left, py::handle right, py::handle out, Threads threads) {
  Operand a("a", left), b("b", right);
  return with_floats({&a, &b}, [&, workers = thread_count(threads)]<typename T>() {
    Shape shape;
    product_shape(a, b, shape);
    const auto layout = a.rank() > 1 && b.rank() > 1 ? Result::kMatrices : Result::kContiguous;
    const Result c(out, a.array.dtype(), shape, layout, {&a, &b});
    compute(std::max(a.array.size() + b.array.size(), c.array().size()), [&] {
      OnArrays<T>::matmul(strided<const T>(a.array), strided<const T>(b.array),
                          strided<T>(c.array()), workers);
    });
    return c.finish();
  });
}

template <Activation kFunction>
Output activate(py::handle values, py::handle out, Threads threads) {
  Operand x("x", values);
  return with_floats({&x}, [&, workers = thread_count(threads)]<typename T>() {
    const Result y(out, x.array.dtype(), x.shape(), Result::kAny, {&x}, &x);
    compute(x.array.size(), [&] {
      OnArrays<T>::activate(kFunction, strided<const T>(x.array), strided<T>(y.array()), workers);
    });
    return y.finish();
  });
}

template <bool kLog>
Output softmax(py::handle values, Index axis, py::handle out, Threads threads) {
  Operand x("x", values);
  return with_floats(
      {&x}, [&, along = x.axis(axis), workers = thread_count(threads)]<typename T>() {
        const Result y(out, x.array.dtype(), x.shape(), Result::kAny, {&x}, &x);
        const auto kernel = kLog ? OnArrays<T>::log_softmax : OnArrays<T>::softmax;
        compute(x.array.size(),
                [&] { kernel(strided<const T>(x.array), along, strided<T>(y.array()), workers); });
        return y.finish();
      });
}

Operand targets_for(const Operand& logits, int axis, py::handle values) {
  Operand targets("targets", values);
  const char kind = targets.array.dtype().kind();
  if (kind != 'i' && kind != 'u' && targets.array.size() > 0) {
    throw py::type_error(message("targets must be integer class ids, not ",
                                 std::string(py::str(targets.array.dtype()))));
  }
  Shape shape(logits.shape().first(axis));
  shape.append(logits.shape().subspan(axis + 1));
  targets.require_shape(shape, logits);
  targets.convert(py::dtype::of<std::int64_t>());
  return targets;
}

Output cross_entropy(py::handle values, py::handle ids, Index axis, py::handle out,
                     Threads threads) {
  Operand logits("logits", values);
  const int along = logits.axis(axis), workers = thread_count(threads);
  Operand targets = targets_for(logits, along, ids);
  return with_floats({&logits}, [&]<typename T>() {
    const Result losses(out, logits.array.dtype(), targets.shape(), Result::kAny,
                        {&logits, &targets});
    compute(logits.array.size(), [&] {
      OnArrays<T>::cross_entropy(strided<const T>(logits.array), along,
                                 strided<const std::int64_t>(targets.array),
                                 strided<T>(losses.array()), workers);
    });
    return losses.finish();
  });
}

Output cross_entropy_backward(py::handle values, py::handle ids, py::handle slopes, Index axis,
                              py::handle out, Threads threads) {
  Operand logits("logits", values), d_losses("d_losses", slopes);
  const int along = logits.axis(axis), workers = thread_count(threads);
  Operand targets = targets_for(logits, along, ids);
  if (d_losses.rank() > 0) d_losses.require_shape(targets.shape(), targets);
  convert_to_floats({&d_losses});
  return with_floats({&logits}, [&]<typename T>() {
    d_losses.convert(logits.array.dtype());
    const Result d_logits(out, logits.array.dtype(), logits.shape(), Result::kAny,
                          {&logits, &targets, &d_losses}, &logits);
    compute(logits.array.size(), [&] {
      OnArrays<T>::cross_entropy_backward(
          strided<const T>(logits.array), along, strided<const std::int64_t>(targets.array),
          strided<const T>(d_losses.array), strided<T>(d_logits.array()), workers);
    });
    return d_logits.finish();
  });
}

auto top_k(py::handle values, Index k, Index axis, py::handle out, Threads threads) {
  Operand x("x", values);
  const int along = x.axis(axis), workers = thread_count(threads);
  require(k >= 0 && k <= x.shape()[along], "k is ", k, ", but axis ", axis, " has ",
          x.shape()[along], " elements");
  Shape shape(x.shape().first(along));
  shape.append(k);
  shape.append(x.shape().subspan(along + 1));
  return with_floats({&x}, [&]<typename T>() {
    const Result best(part_of(out, 0, 2), x.array.dtype(), shape, Result::kAny, {&x});
    const Result indices(part_of(out, 1, 2), py::dtype::of<std::int64_t>(), shape, Result::kAny,
                         {&x});
    compute(x.array.size(), [&] {
      OnArrays<T>::top_k(strided<const T>(x.array), along, strided<T>(best.array()),
                         strided<std::int64_t>(indices.array()), workers);
    });
    return std::tuple(best.finish(), indices.finish());
  });
}

}  // namespace

void bind_lstm_kernels(py::module_& module);

void bind_kernels(py::module_ module) {
  const py::arg x("x"), axis("axis"), out("out"), threads("threads");
  module.def("matmul", &matmul, "a"_a, "b"_a, out, threads);
  module.def("copy", &activate<Activation::kLinear>, x, out, threads);
  module.def("sigmoid", &activate<Activation::kSigmoid>, x, out, threads);
  module.def("tanh", &activate<Activation::kTanh>, x, out, threads);
  module.def("softmax", &softmax<false>, x, axis, out, threads);
  module.def("log_softmax", &softmax<true>, x, axis, out, threads);
  module.def("cross_entropy", &cross_entropy, "logits"_a, "targets"_a, axis, out, threads);
  module.def("cross_entropy_backward", &cross_entropy_backward, "logits"_a, "targets"_a,
             "d_losses"_a, axis, out, threads);
  module.def("top_k", &top_k, x, "k"_a, axis, out, threads);
  bind_lstm_kernels(module);
}

}  // namespace nextword::bindings
