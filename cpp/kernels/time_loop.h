// The loop over time that all recurrent cells share. A cell supplies kGates and two functions of
// a Span: forward turns `gates` into the new state, and backward turns the new state's gradient
// into that of the gates.
#pragma once

#include <algorithm>
#include <vector>

#include "base/parallel.h"
#include "kernels/copy.h"
#include "kernels/matmul.h"
#include "kernels/panels.h"
#include "kernels/recurrence.h"

namespace nextword::kernels {

// Some units of one sequence at one step.
struct Span {
  Index step, row, first_unit, units;
};

// How workers share a step. If the weights fit one core's cache, or there are enough sequences to
// hide reading them, each takes some sequences and never waits for the others. Otherwise each takes
// some units, so that its share of the weights stays in its cache, and all meet after every step.
template <typename T>
class Shares {
 public:
  Shares(const Recurrence<T>& r, Index gates, int threads) : r_(r), threads_(threads) {
    constexpr Index kRowsPerGroup = 4, kRowsToStream = 8;
    const Index workers = worker_count(threads), weights = gates * r.units * r.units;
    vectors_ = ceil_div(r.units, simd::kLanes<T>);
    const Index step_work = weights * std::max<Index>(r.batch, 8);
    const Index by_units =
        std::clamp<Index>(step_work / kProductGrain, 1, std::min(workers, vectors_));
    const Index by_rows = std::clamp<Index>(
        std::min(r.batch / kRowsPerGroup, r.steps * step_work / kProductGrain), 1, workers);
    const bool cached =
        weights * Index{sizeof(T)} / packing(r.precision) <= cache_budget_bytes() * 3 / 2;
    const bool apart = cached || r.batch >= by_rows * kRowsToStream;
    (by_rows > by_units || (by_rows == by_units && apart) ? groups_ = by_rows : parts_ = by_units);
  }

  Index parts() const { return parts_; }

  // Calls body(part, first unit, units) for each range of units.
  void for_parts(FunctionRef<void(Index, Index, Index)> body) const {
    parallel_for(parts_, 1, threads_, [&](Index begin, Index end) {
      for (Index part = begin; part < end; ++part) {
        body(part, first_unit(part), first_unit(part + 1) - first_unit(part));
      }
    });
  }

  // Calls body(first row, rows) for each group of sequences.
  void for_groups(FunctionRef<void(Index, Index)> body) const {
    parallel_for(r_.batch, r_.batch / groups_, groups_ == 1 ? 1 : threads_,
                 [&](Index begin, Index end) { body(begin, end - begin); });
  }

  // Each part's worker frees the panels that it made, so that they go back to its own pool.
  void release(std::vector<Panels<T>>& panels) const {
    const Index each = std::ssize(panels) / parts_;
    for_parts([&](Index part, Index, Index) {
      for (Index i = 0; i < each; ++i) panels[part * each + i] = {};
    });
  }

 private:
  Index first_unit(Index part) const {
    return std::min(vectors_ * part / parts_ * simd::kLanes<T>, r_.units);
  }

  const Recurrence<T>& r_;
  int threads_;
  Index vectors_, groups_ = 1, parts_ = 1;
};

template <typename T>
StepKind kind_of(const Recurrence<T>& r, Index step, Index row) {
  return r.kinds == nullptr ? kContinue : static_cast<StepKind>(r.kinds[step * r.batch + row]);
}

// Where a span starts in an array that has `gates` values for each unit.
template <typename T>
Index offset_of(const Recurrence<T>& r, const Span& span, Index gates = 1) {
  return (span.step * r.batch + span.row) * gates * r.units + span.first_unit;
}

// The span's part of the state that its step starts from; null for zeros.
template <typename T>
const T* state_before(const Recurrence<T>& r, const Span& span, const T* states, const T* first) {
  if (kind_of(r, span.step, span.row) == kRestart) return nullptr;
  if (span.step > 0) return states + offset_of(r, span) - r.batch * r.units;
  return first == nullptr ? nullptr : first + offset_of(r, span);
}

template <typename T>
void copy_span(const T* source, T* target, Index units) {
  copy<T>({source, 1, units}, {target, 1, units});
}

// gates[t] = inputs[t] + previous[t] * weights, and then the cell.
template <typename T, typename Cell>
void forward_through_time(const Recurrence<T>& r, const Cell& cell, int threads) {
  constexpr Index kGates = Cell::kGates;
  if (r.steps == 0 || r.batch == 0 || r.units == 0) return;
  if (r.packed) r.packed->prepare(threads);
  // Packed weights share out their own product, and the cells of a few sequences are too little.
  const Shares<T> shares(r, kGates, r.packed && r.batch < 8 ? 1 : threads);
  const Index width = kGates * r.units, tokens = r.steps * r.batch;
  const Matrix<const T> weights(r.weights, r.units, width), inputs(r.inputs, tokens, width);
  const Matrix<T> gates(r.gates, tokens, width), previous(r.previous, tokens, r.units);

  // A part needs the same units of every gate, which are one run of columns only if it has all.
  const Index runs = r.packed ? 0 : shares.parts() == 1 ? 1 : kGates;
  std::vector<Panels<T>> panels(shares.parts() * runs);
  const auto hand_on = [&](const Span& span) {
    copy_span(state_before<T>(r, span, r.hidden, r.first_hidden), r.previous + offset_of(r, span),
              span.units);
  };
  shares.for_parts([&](Index part, Index first, Index units) {
    for (Index run = 0; run < runs; ++run) {
      panels[part * runs + run] = Panels<T>(
          weights.col_range(run * r.units + first, units * kGates / runs), tokens, r.precision);
    }
    for (Index row = 0; row < r.batch; ++row) hand_on({0, row, first, units});
  });
  shares.for_groups([&](Index first_row, Index rows) {
    for (Index step = 0; step < r.steps; ++step) {
      const Index token = step * r.batch + first_row;
      if constexpr (std::is_same_v<T, float>) {
        if (r.packed) {
          r.packed->multiply(previous.row_range(token, rows), gates.row_range(token, rows),
                             inputs.row_range(token, rows), threads);
        }
      }
      shares.for_parts([&](Index part, Index first, Index units) {
        for (Index run = 0; run < runs; ++run) {
          const Index col = run * r.units + first, cols = units * kGates / runs;
          panels[part * runs + run].multiply(previous.row_range(token, rows),
                                             gates.block(token, col, rows, cols),
                                             inputs.block(token, col, rows, cols));
        }
        for (Index row = first_row; row < first_row + rows; ++row) {
          const Span span{step, row, first, units};
          const Index at = offset_of(r, span);
          if (kind_of(r, step, row) != kSkip) {
            cell.forward(r, span);
          } else {
            copy_span<T>(r.previous + at, r.hidden + at, units);
            if (r.cells)
              copy_span(state_before<T>(r, span, r.cells, r.first_cell), r.cells + at, units);
          }
          if (step + 1 < r.steps) hand_on({step + 1, row, first, units});
        }
      });
    }
  });
  shares.release(panels);
}

// d.first_hidden and d.first_cell carry the state's gradient back from step to step.
template <typename T, typename Cell>
void backward_through_time(const Recurrence<T>& r, const RecurrenceGradients<T>& d,
                           const Cell& cell, int threads) {
  constexpr Index kGates = Cell::kGates;
  const Index width = kGates * r.units, tokens = r.steps * r.batch;
  const Matrix<const T> weights(r.weights, r.units, width), previous(r.previous, tokens, r.units);
  const Matrix<T> d_gates(d.inputs, tokens, width), d_state(d.first_hidden, r.batch, r.units);
  std::fill_n(d.first_hidden, r.batch * r.units, T{0});
  if (r.cells) std::fill_n(d.first_cell, r.batch * r.units, T{0});

  if (tokens > 0 && r.units > 0) {
    const Shares<T> shares(r, kGates, threads);
    std::vector<Panels<T>> panels(shares.parts());
    shares.for_parts([&](Index part, Index first, Index units) {
      panels[part] = Panels<T>(weights.row_range(first, units).transposed(), tokens, r.precision);
    });
    const auto enter = [&](const Span& span) {
      const Index at = offset_of(r, span), carry = span.row * r.units + span.first_unit;
      if (d.hidden) add(d.hidden + at, d.first_hidden + carry, span.units, 1);
      if (d.cells) add(d.cells + at, d.first_cell + carry, span.units, 1);
      if (kind_of(r, span.step, span.row) != kSkip) {
        cell.backward(r, d, span);
        std::fill_n(d.first_hidden + carry, span.units, T{0});
      } else {
        copy<T>({}, {d.inputs + offset_of(r, span, kGates), kGates, span.units, r.units});
      }
    };
    shares.for_groups([&](Index first_row, Index rows) {
      // Each round leaves `step` and enters the one before it.
      for (Index step = r.steps; step >= 0; --step) {
        shares.for_parts([&](Index part, Index first, Index units) {
          const Matrix<T> carried = d_state.block(first_row, first, rows, units);
          if (step < r.steps) {
            panels[part].multiply(d_gates.row_range(step * r.batch + first_row, rows), carried,
                                  carried);
          }
          for (Index row = first_row; row < first_row + rows; ++row) {
            if (step < r.steps && kind_of(r, step, row) == kRestart) {
              std::fill_n(d.first_hidden + row * r.units + first, units, T{0});
              if (r.cells) std::fill_n(d.first_cell + row * r.units + first, units, T{0});
            }
            if (step > 0) enter({step - 1, row, first, units});
          }
        });
      }
    });
    shares.release(panels);
  }
  matmul<T>(previous.transposed(), d_gates, {d.weights, r.units, width}, threads, {}, r.precision);
}

}  // namespace nextword::kernels
