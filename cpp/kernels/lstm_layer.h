// A whole LSTM layer: gates = x w + h u + b, in the order i, f, g, o, and then the cell.
#pragma once

#include "kernels/matrix.h"

namespace nextword::kernels {

// Matrices have any strides. Pointers are to contiguous arrays, and null stands for zeros.
template <typename T>
struct LstmLayer {
  // Each steps x batch x units; the gates are four times as wide.
  template <typename U>
  struct States {
    U *hidden, *cells, *gates;
  };

  // Each in the shape of its argument.
  struct Gradients {
    T *x, *w, *u, *b, *h, *c;
  };

  // For one step. `hidden` may be `h`, and `cell` may be `c`.
  void step(T* hidden, T* cell, int threads) const;

  void forward(const States<T>& states, int threads) const;
  void backward(const States<const T>& states, const T* d_hidden, const T* d_cells,
                const Gradients& d, int threads) const;

  Index steps, batch;
  Matrix<const T> x;  // (steps * batch) x inputs
  Matrix<const T> w;  // inputs x (4 * units)
  Matrix<const T> u;  // units x (4 * units); contiguous, except for `step`
  const T* b;         // 4 * units
  const T *h, *c;     // batch x units: the state before the first step
};

}  // namespace nextword::kernels
