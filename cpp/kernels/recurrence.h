// Running a recurrent cell over a batch of sequences, forwards and backwards.
#pragma once

#include <cstdint>

#include "kernels/activation.h"
#include "kernels/matrix.h"
#include "kernels/packed_matrix.h"
#include "kernels/precision.h"

namespace nextword::kernels {

// What a sequence does at a step.
enum StepKind : std::uint8_t {
  kContinue = 0,
  kRestart = 1,  // begins again from a zero state
  kSkip = 2,     // padding: the state passes through
};

// Arrays are contiguous, and steps x batch x (units, or gates * units) unless noted.
template <typename T>
struct Recurrence {
  Index steps, batch, units;
  const T* inputs;                     // x W + b, for all steps at once
  const T* weights;                    // units x (gates * units)
  const std::uint8_t* kinds;           // steps x batch; null if all continue
  const T *first_hidden, *first_cell;  // batch x units; null for zeros

  // Written by the forward pass and read by the backward one.
  T* gates;     // after their activations; may be `inputs`
  T* previous;  // the hidden state that each step started from
  T *hidden, *cells;

  Precision precision = Precision::kFull;
  const PackedMatrix* packed = nullptr;  // the weights, if the caller has them ready
};

template <typename T>
struct RecurrenceGradients {
  const T *hidden, *cells;  // given; null for zeros
  T *inputs, *weights;
  T *first_hidden, *first_cell;  // batch x units
};

// Hochreiter and Schmidhuber 1997, with a forget gate. The gates are in the order i, f, g, o.
template <typename T>
void lstm_forward(const Recurrence<T>& r, int threads);
template <typename T>
void lstm_backward(const Recurrence<T>& r, const RecurrenceGradients<T>& d, int threads);

// The cell alone, given contiguous gates = x W + h U + b. `before` is the last cell state, or null.
template <typename T>
void lstm_cell(Matrix<T> gates, const T* before, T* hidden, T* cell, int threads);

// Elman 1990: one gate, and no cells.
void elman_forward(const Recurrence<float>& r, Activation f, int threads);
void elman_backward(const Recurrence<float>& r, const RecurrenceGradients<float>& d, Activation f,
                    int threads);

}  // namespace nextword::kernels
