#pragma once

#include <memory>
#include <mutex>

#include "kernels/matrix.h"
#include "kernels/precision.h"

namespace nextword::kernels {

// A right-hand side that never changes, laid out once for all its products. With a few rows, their
// time would otherwise go to packing. The results are those of matmul's panels, to the last bit.
class PackedMatrix {
 public:
  PackedMatrix(Matrix<const float> b, Precision precision);
  ~PackedMatrix();

  // Whether this was made from that view, for that precision.
  bool holds(Matrix<const float> b, Precision precision) const;

  // The first call lays it out, so a matrix that is never multiplied costs nothing.
  void prepare(int threads) const;

  // c = start + a * b, as matmul has them.
  void multiply(Matrix<const float> a, Matrix<float> c, Matrix<const float> start,
                int threads) const;

 private:
  struct Block;

  Matrix<const float> source_;
  Precision precision_;
  Index count_;
  std::unique_ptr<Block[]> blocks_;
  mutable std::once_flag prepared_;
};

}  // namespace nextword::kernels
