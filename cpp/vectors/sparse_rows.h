// Sparse matrices in compressed rows: building, transposing and multiplying them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/function_ref.h"
#include "base/progress.h"
#include "kernels/matrix.h"

namespace nextword::vectors {

// Row i has the entries from offsets[i] to offsets[i + 1]. Entries in the same place add up.
struct SparseView {
  std::span<const Index> offsets;
  std::span<const std::int32_t> columns;
  std::span<const float> values;
  Index width;

  Index height() const { return std::ssize(offsets) - 1; }

  // Refuses arrays that do not fit together.
  void check() const;
};

struct SparseRows {
  Buffer<Index> offsets;
  Buffer<std::int32_t> columns;
  Buffer<float> values;
};

// The entries of some consecutive rows.
struct Entries {
  std::vector<std::int32_t> columns;
  std::vector<float> values;

  void add(Index column, double value) {
    columns.push_back(static_cast<std::int32_t>(column));
    values.push_back(static_cast<float>(value));
  }
};

// Calls fill(row, entries, worker), which appends a row's entries, for all rows in parallel. `work`
// has the running total of the rows' costs, as offsets do.
SparseRows build_rows(std::span<const Index> work, int threads,
                      FunctionRef<void(Index, Entries&, int)> fill);

SparseRows transpose(const SparseView& matrix, int threads);

// c = a * b, where the rows of `b` and `c` are contiguous.
void multiply(const SparseView& a, kernels::Input<float> b, kernels::Matrix<float> c, int threads,
              Progress& progress);

}  // namespace nextword::vectors
