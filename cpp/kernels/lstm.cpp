#include "kernels/functions.h"
#include "kernels/time_loop.h"

namespace nextword::kernels {
namespace {

// c = f * c_before + i * g
// h = o * tanh(c)
template <typename T>
struct Lstm {
  using V = Vector<T>;
  static constexpr Index kGates = 4;

  void forward(const Recurrence<T>& r, const Span& span) const {
    const Index units = r.units;
    T* gates = r.gates + offset_of(r, span, kGates);
    T *hidden = r.hidden + offset_of(r, span), *cell = r.cells + offset_of(r, span);
    const T* before = state_before<T>(r, span, r.cells, r.first_cell);
    // Two loops, because one would be a chain too long for the CPU to overlap with the next.
    for_lanes<T>(span.units, [=](Index j, int n) {
      const V i = sigmoid(load(gates + j, n));
      const V f = sigmoid(load(gates + units + j, n));
      const V g = tanh(load(gates + 2 * units + j, n));
      store(cell + j, f * (before ? load(before + j, n) : V{}) + i * g, n);
      store(gates + j, i, n);
      store(gates + units + j, f, n);
      store(gates + 2 * units + j, g, n);
    });
    for_lanes<T>(span.units, [=](Index j, int n) {
      const V o = sigmoid(load(gates + 3 * units + j, n));
      store(hidden + j, o * tanh(load(cell + j, n)), n);
      store(gates + 3 * units + j, o, n);
    });
  }

  void backward(const Recurrence<T>& r, const RecurrenceGradients<T>& d, const Span& span) const {
    const Index units = r.units, carry = span.row * units + span.first_unit;
    const T *gates = r.gates + offset_of(r, span, kGates), *cell = r.cells + offset_of(r, span);
    const T* before = state_before<T>(r, span, r.cells, r.first_cell);
    const T* d_hidden = d.first_hidden + carry;
    T *d_gates = d.inputs + offset_of(r, span, kGates), *d_cell = d.first_cell + carry;
    for_lanes<T>(span.units, [=](Index j, int n) {
      const V i = load(gates + j, n), f = load(gates + units + j, n);
      const V g = load(gates + 2 * units + j, n), o = load(gates + 3 * units + j, n);
      const V squashed = tanh(load(cell + j, n)), dh = load(d_hidden + j, n);
      const V dc = load(d_cell + j, n) + dh * o * (1 - squashed * squashed);
      store(d_gates + j, dc * g * i * (1 - i), n);
      store(d_gates + units + j, dc * (before ? load(before + j, n) : V{}) * f * (1 - f), n);
      store(d_gates + 2 * units + j, dc * i * (1 - g * g), n);
      store(d_gates + 3 * units + j, dh * squashed * o * (1 - o), n);
      store(d_cell + j, dc * f, n);
    });
  }
};

}  // namespace

template <typename T>
void lstm_forward(const Recurrence<T>& r, int threads) {
  forward_through_time(r, Lstm<T>(), threads);
}

template <typename T>
void lstm_backward(const Recurrence<T>& r, const RecurrenceGradients<T>& d, int threads) {
  backward_through_time(r, d, Lstm<T>(), threads);
}

template <typename T>
void lstm_cell(Matrix<T> gates, const T* before, T* hidden, T* cell, int threads) {
  Recurrence<T> r{};
  r.steps = 1, r.batch = gates.rows, r.units = gates.cols / Lstm<T>::kGates;
  r.first_cell = before, r.gates = gates.data, r.hidden = hidden, r.cells = cell;
  parallel_for(r.batch, kActivationGrain / (gates.cols + 1), threads, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) Lstm<T>().forward(r, {0, row, 0, r.units});
  });
}

template void lstm_cell(Matrix<float>, const float*, float*, float*, int);
template void lstm_cell(Matrix<double>, const double*, double*, double*, int);
template void lstm_forward(const Recurrence<float>&, int);
template void lstm_forward(const Recurrence<double>&, int);
template void lstm_backward(const Recurrence<float>&, const RecurrenceGradients<float>&, int);
template void lstm_backward(const Recurrence<double>&, const RecurrenceGradients<double>&, int);

}  // namespace nextword::kernels
