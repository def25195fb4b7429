#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/copy.h"
#include "kernels/functions.h"
#include "nn/ops.h"

namespace nextword::nn {
namespace {

using V = kernels::Vector<float>;

// An array, or one number that stands for all of it.
struct Operand {
  Operand(const float* array) : values(array) {}
  Operand(const Tensor& tensor) : values(tensor->data()), single(tensor->size() == 1) {}

  V load(Index i, int n) const {
    return single ? kernels::broadcast(*values) : kernels::load(values + i, n);
  }

  const float* values;
  bool single = false;
};

// out[i] = function(a[i], b[i], c[i])
template <typename Function>
void map(float* out, Index size, Function function, Operand a, Operand b, Operand c) {
  parallel_for(size, kernels::kStreamGrain, context().threads, [&](Index begin, Index end) {
    kernels::for_lanes<float>(end - begin, [=](Index at, int n) {
      const Index i = begin + at;
      kernels::store(out + i, function(a.load(i, n), b.load(i, n), c.load(i, n)), n);
    });
  });
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  Shape shape = a.size() > b.size() ? a : b;
  for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const Index m = a[a.size() - back], n = b[b.size() - back];
    if (m != n && m != 1 && n != 1) fail("cannot broadcast ", describe(a), " with ", describe(b));
    shape[shape.size() - back] = m == 1 ? n : m;
  }
  return shape;
}

// y = value(a, b); da = left(a, b, dy); db = right(a, b, dy)
template <typename Value, typename Left, typename Right>
Tensor binary(Tensor a, Tensor b, Value value, Left left, Right right) {
  const Tensor result = make_tensor(broadcast_shape(a->shape(), b->shape()));
  for (Tensor* operand : {&a, &b}) {
    const bool constant = (*operand)->size() == 1 && !wants_gradient(*operand);
    if (!constant) *operand = broadcast_to(*operand, result->shape());
  }
  map(result->data(), result->size(), [=](V x, V y, V) { return value(x, y); }, a, b, b);

  return record(result, {a, b}, [=](const Variable& y, Pooled<float> dy) {
    contribute(a, [&](float* da) { map(da, y.size(), left, a, b, dy.data()); });
    contribute(b, [&](float* db) { map(db, y.size(), right, a, b, dy.data()); });
  });
}

// y = value(x); dx = dy * slope(x, y)
template <typename Value, typename Slope>
Tensor unary(const Tensor& x, Value value, Slope slope) {
  const Tensor result = make_tensor(x->shape());
  map(result->data(), x->size(), [=](V v, V, V) { return value(v); }, x, x, x);

  return record(result, {x}, [=](const Variable& y, Pooled<float> dy) {
    map(
        dy.data(), y.size(), [=](V in, V out, V d) { return d * slope(in, out); }, x, y.data(),
        dy.data());
    x->gradient.add(std::move(dy));
  });
}

V raise(V x, float exponent) {
  for (int i = 0; i < kernels::kLanes<float>; ++i) x[i] = std::pow(x[i], exponent);
  return x;
}

}  // namespace

Tensor add(const Tensor& a, const Tensor& b) {
  const auto same = [](V, V, V d) { return d; };
  return binary(a, b, [](V x, V y) { return x + y; }, same, same);
}

Tensor subtract(const Tensor& a, const Tensor& b) {
  return binary(
      a, b, [](V x, V y) { return x - y; }, [](V, V, V d) { return d; },
      [](V, V, V d) { return -d; });
}

Tensor multiply(const Tensor& a, const Tensor& b) {
  return binary(
      a, b, [](V x, V y) { return x * y; }, [](V, V y, V d) { return d * y; },
      [](V x, V, V d) { return d * x; });
}

Tensor divide(const Tensor& a, const Tensor& b) {
  return binary(
      a, b, [](V x, V y) { return x / y; }, [](V, V y, V d) { return d / y; },
      [](V x, V y, V d) { return -d * (x / y) / y; });
}

// NaN wins, and equals share the gradient.
Tensor maximum(const Tensor& a, const Tensor& b) {
  return binary(
      a, b, [](V x, V y) { return x > y    ? x
                                  : x == x ? y
                                           : x; },
      [](V x, V y, V d) { return x > y    ? d
                                 : x == y ? d / 2
                                          : V{}; },
      [](V x, V y, V d) { return y > x    ? d
                                 : x == y ? d / 2
                                          : V{}; });
}

Tensor log(const Tensor& x) {
  return unary(x, [](V v) { return kernels::log(v); }, [](V v, V) { return 1 / v; });
}

Tensor power(const Tensor& x, float exponent) {
  if (exponent == 2) return unary(x, [](V v) { return v * v; }, [](V v, V) { return 2 * v; });
  if (exponent == 0.5f) {
    return unary(x, [](V v) { return kernels::sqrt(v); }, [](V, V y) { return 0.5f / y; });
  }
  return unary(
      x, [=](V v) { return raise(v, exponent); },
      [=](V v, V) { return exponent == 0 ? V{} : exponent * raise(v, exponent - 1); });
}

Tensor activate(const Tensor& x, Activation f) {
  if (f == Activation::kLinear) return x;
  const Tensor result = make_tensor(x->shape());
  kernels::activate(f, x->data(), result->data(), x->size(), context().threads);

  return record(result, {x}, [=](const Variable& y, Pooled<float> dy) {
    kernels::activate_backward(f, y.data(), dy.data(), dy.data(), y.size(), context().threads);
    x->gradient.add(std::move(dy));
  });
}

}  // namespace nextword::nn
