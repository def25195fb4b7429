// Functions of one element, and their slopes.
#pragma once

#include "base/index.h"

namespace nextword::kernels {

enum class Activation { kLinear, kStep, kSigmoid, kTanh, kRelu, kSoftplus, kExp };

// Elements that are worth a thread.
inline constexpr Index kActivationGrain = 1 << 14;

// y = f(x). They may be the same array.
template <typename T>
void activate(Activation f, const T* x, T* y, Index size, int threads);

// dx = dy * f'(x). Every slope here follows from y, so x need not be kept. dx may be dy.
template <typename T>
void activate_backward(Activation f, const T* y, const T* dy, T* dx, Index size, int threads);

}  // namespace nextword::kernels
