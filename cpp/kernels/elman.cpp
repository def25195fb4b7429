#include "kernels/time_loop.h"

namespace nextword::kernels {
namespace {

// h = f(x W + b + h_before U)
struct Elman {
  static constexpr Index kGates = 1;

  void forward(const Recurrence<float>& r, const Span& span) const {
    const Index at = offset_of(r, span);
    activate(f, r.gates + at, r.hidden + at, span.units, 1);
  }

  void backward(const Recurrence<float>& r, const RecurrenceGradients<float>& d,
                const Span& span) const {
    const Index at = offset_of(r, span);
    const float* d_hidden = d.first_hidden + span.row * r.units + span.first_unit;
    activate_backward(f, r.hidden + at, d_hidden, d.inputs + at, span.units, 1);
  }

  Activation f;
};

}  // namespace

void elman_forward(const Recurrence<float>& r, Activation f, int threads) {
  forward_through_time(r, Elman{f}, threads);
}

void elman_backward(const Recurrence<float>& r, const RecurrenceGradients<float>& d, Activation f,
                    int threads) {
  backward_through_time(r, d, Elman{f}, threads);
}

}  // namespace nextword::kernels
