#pragma once

#include <memory>

#include "kernels/matrix.h"
#include "kernels/precision.h"

namespace nextword::kernels {

// A right-hand side that never changes, laid out once for products of a few rows, whose time
// would otherwise go to packing. The results are those of matmul's panels, to the last bit.
class PackedMatrix {
 public:
  static constexpr Index kMostRows = 64;  // from here on, matmul's blocking gains more

  PackedMatrix(Matrix<const float> b, Precision precision, int threads);
  ~PackedMatrix();

  // Whether this was made from that view, for that precision.
  bool holds(Matrix<const float> b, Precision precision) const;

  // c = start + a * b, as matmul has them.
  void multiply(Matrix<const float> a, Matrix<float> c, Matrix<const float> start,
                int threads) const;

 private:
  struct Block;

  Matrix<const float> source_;
  Precision precision_;
  Index count_;
  std::unique_ptr<Block[]> blocks_;
};

}  // namespace nextword::kernels
