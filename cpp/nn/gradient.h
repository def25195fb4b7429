#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/pool.h"

namespace nextword::nn {

// A tensor's gradient: nothing, a few rows (what an embedding gives), or all of it. The first
// contribution is moved in, so nothing is zeroed or added unless a tensor is used twice.
class Gradient {
 public:
  bool empty() const { return !values_; }
  bool sparse() const { return width_ > 0; }

  // If sparse: row rows()[i] is at values() + i * width(). The rows are distinct and rising.
  float* values() const { return values_.data(); }
  Index size() const { return values_.size(); }
  std::span<const std::int32_t> rows() const { return rows_; }
  Index width() const { return width_; }

  void add(Pooled<float> dense);

  // Adds row i of `values` to row ids[i] of a table with `table_size` elements.
  void add_rows(std::span<const std::int32_t> ids, const float* values, Index width,
                Index table_size);

  // Fills in the zeros of an empty or sparse gradient.
  void make_dense(Index size);

  // Fills in zeros, so that an empty or sparse gradient has exactly these rows. They are distinct
  // and rising, and its own are among them.
  void spread(std::span<const std::int32_t> rows, Index width);

  // The dense gradient, leaving this one empty.
  Pooled<float> take(Index size);

  void clear() { *this = Gradient(); }

 private:
  Pooled<float> values_;
  std::vector<std::int32_t> rows_;
  Index width_ = 0;
};

}  // namespace nextword::nn
