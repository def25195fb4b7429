#include "kernels/activation.h"

#include "base/parallel.h"
#include "kernels/functions.h"

namespace nextword::kernels {
namespace {

// out[i] = function(inputs[i]...)
template <typename T, typename Function, typename... Inputs>
void map(Index size, int threads, const Function& function, T* out, const Inputs*... inputs) {
  parallel_for(size, kActivationGrain, threads, [&](Index begin, Index end) {
    for_aligned_lanes(out + begin, end - begin, [=](Index i, int n) {
      store(out + begin + i, function(load(inputs + begin + i, n)...), n);
    });
  });
}

}  // namespace

template <typename T>
void activate(Activation f, const T* x, T* y, Index size, int threads) {
  using V = Vector<T>;
  const auto apply = [&](auto function) { map(size, threads, function, y, x); };
  switch (f) {
    case Activation::kLinear:
      if (x != y) apply([](V v) { return v; });
      return;
    case Activation::kStep:
      return apply([](V v) { return v > 0 ? broadcast<T>(1) : v <= 0 ? V{} : v; });
    case Activation::kSigmoid:
      return apply([](V v) { return sigmoid(v); });
    case Activation::kTanh:
      return apply([](V v) { return tanh(v); });
    case Activation::kRelu:
      return apply([](V v) { return maximum(V{}, v); });  // NaN stays NaN
    case Activation::kSoftplus:  // log(1 + e^x), in a form that cannot overflow
      return apply([](V v) { return maximum(V{}, v) + log1p_below_one(exp(-maximum(v, -v))); });
    case Activation::kExp:
      return apply([](V v) { return exp(v); });
  }
}

template <typename T>
void activate_backward(Activation f, const T* y, const T* dy, T* dx, Index size, int threads) {
  using V = Vector<T>;
  const auto apply = [&](auto function) { map(size, threads, function, dx, y, dy); };
  switch (f) {
    case Activation::kLinear:
      if (dx != dy) apply([](V, V d) { return d; });
      return;
    case Activation::kStep:
      return apply([](V, V) { return V{}; });
    case Activation::kSigmoid:
      return apply([](V v, V d) { return d * v * (1 - v); });
    case Activation::kTanh:
      return apply([](V v, V d) { return d * (1 - v * v); });
    case Activation::kRelu:
      return apply([](V v, V d) { return v > 0 ? d : V{}; });
    case Activation::kSoftplus:  // 1 - e^-y, by a series where that would cancel
      return apply([](V v, V d) { return d * (v < T(1e-3) ? v * (1 - v / 2) : 1 - exp(-v)); });
    case Activation::kExp:
      return apply([](V v, V d) { return d * v; });
  }
}

template void activate(Activation, const float*, float*, Index, int);
template void activate(Activation, const double*, double*, Index, int);
template void activate_backward(Activation, const float*, const float*, float*, Index, int);

}  // namespace nextword::kernels
