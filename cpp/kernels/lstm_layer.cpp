#include "kernels/lstm_layer.h"

#include "base/pool.h"
#include "kernels/copy.h"
#include "kernels/matmul.h"
#include "kernels/recurrence.h"

namespace nextword::kernels {

template <typename T>
void LstmLayer<T>::step(T* hidden, T* cell, int threads) const {
  const Pooled<T> storage(batch * u.cols);
  const Matrix<T> gates(storage.data(), batch, u.cols);
  matmul<T>(x, w, gates, threads, repeated_row(b, batch, u.cols));
  if (h != nullptr) matmul<T>({h, batch, u.rows}, u, gates, threads, gates);
  lstm_cell<T>(gates, c, hidden, cell, threads);
}

template <typename T>
void LstmLayer<T>::forward(const States<T>& states, int threads) const {
  const Pooled<T> previous(x.rows * u.rows);
  matmul<T>(x, w, {states.gates, x.rows, u.cols}, threads, repeated_row(b, x.rows, u.cols));
  lstm_forward<T>({steps, batch, u.rows, states.gates, u.data, nullptr, h, c, states.gates,
                   previous.data(), states.hidden, states.cells},
                  threads);
}

template <typename T>
void LstmLayer<T>::backward(const States<const T>& states, const T* d_hidden, const T* d_cells,
                            const Gradients& d, int threads) const {
  const Index units = u.rows;
  const Pooled<T> previous(x.rows * units), storage(x.rows * u.cols);
  if (steps > 0) {
    copy<T>({h, batch, units}, {previous.data(), batch, units});
    copy<T>({states.hidden, x.rows - batch, units},
            {&previous[batch * units], x.rows - batch, units});
  }
  const Matrix<T> d_gates(storage.data(), x.rows, u.cols);
  // The backward pass only reads the states.
  lstm_backward<T>(
      {steps, batch, units, nullptr, u.data, nullptr, h, c, const_cast<T*>(states.gates),
       previous.data(), const_cast<T*>(states.hidden), const_cast<T*>(states.cells)},
      {d_hidden, d_cells, d_gates.data, d.u, d.h, d.c}, threads);
  matmul<T>(d_gates, w.transposed(), {d.x, x.rows, x.cols}, threads);
  matmul<T>(x.transposed(), d_gates, {d.w, w.rows, w.cols}, threads);
  sum_columns<T>(d_gates, d.b, threads);
}

template struct LstmLayer<float>;
template struct LstmLayer<double>;

}  // namespace nextword::kernels
