#include "kernels/packed_matrix.h"

#include <limits>

#include "base/parallel.h"
#include "kernels/matmul.h"
#include "kernels/panels.h"

namespace nextword::kernels {
namespace {

constexpr Index kBlockCols = 128;

}  // namespace

struct PackedMatrix::Block {
  Panels<float> panels;
};

PackedMatrix::PackedMatrix(Matrix<const float> b, Precision precision, int threads)
    : source_(b),
      precision_(precision),
      count_(ceil_div(b.cols, kBlockCols)),
      blocks_(new Block[count_]) {
  const Index grain = ceil_div(kProductGrain, product_work(1, kBlockCols, b.rows + 1));
  parallel_for(count_, grain, threads, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Index j = i * kBlockCols, cols = std::min(kBlockCols, b.cols - j);
      blocks_[i].panels = {b.col_range(j, cols), std::numeric_limits<Index>::max(), precision};
    }
  });
}

PackedMatrix::~PackedMatrix() = default;

bool PackedMatrix::holds(Matrix<const float> b, Precision precision) const {
  return precision == precision_ && b.data == source_.data && b.rows == source_.rows &&
         b.cols == source_.cols && b.col_stride == source_.col_stride;
}

void PackedMatrix::multiply(Matrix<const float> a, Matrix<float> c, Matrix<const float> start,
                            int threads) const {
  const Index grain = ceil_div(kProductGrain, product_work(a.rows, kBlockCols, a.cols + 1));
  parallel_for(count_, grain, threads, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Index j = i * kBlockCols, cols = std::min(kBlockCols, c.cols - j);
      blocks_[i].panels.multiply(a, c.col_range(j, cols), start.col_range(j, cols));
    }
  });
}

}  // namespace nextword::kernels
