// Eigen's elementary functions, on one vector. Going a vector at a time, ends included, makes an
// element's result the same wherever it stands in an array.
#pragma once

#include "kernels/lanes.h"
// After lanes.h, which includes the intrinsics.
#include <Eigen/Core>

namespace nextword::kernels {

template <typename V, typename Function>
[[gnu::flatten]] inline V with_eigen(V x, const Function& function) {
  using T = std::remove_cvref_t<decltype(x[0])>;
  Eigen::Array<T, kLanes<T>, 1> lanes;
  store(lanes.data(), x);
  lanes = function(lanes);
  return load(lanes.data());
}

template <typename V>
inline V exp(V x) {
  return with_eigen(x, [](const auto& lanes) { return lanes.exp(); });
}

template <typename V>
inline V log(V x) {
  return with_eigen(x, [](const auto& lanes) { return lanes.log(); });
}

template <typename V>
inline V log1p(V x) {
  return with_eigen(x, [](const auto& lanes) { return lanes.log1p(); });
}

template <typename V>
inline V sqrt(V x) {
  return with_eigen(x, [](const auto& lanes) { return lanes.sqrt(); });
}

template <typename V>
inline V tanh(V x) {
  return with_eigen(x, [](const auto& lanes) { return lanes.tanh(); });
}

template <typename V>
inline V sigmoid(V x) {
  return with_eigen(x, [](const auto& lanes) { return lanes.logistic(); });
}

}  // namespace nextword::kernels
