#include "kernels/packed_matrix.h"

#include <limits>

#include "base/parallel.h"
#include "kernels/matmul.h"
#include "kernels/panels.h"

namespace nextword::kernels {
namespace {

constexpr Index kBlockRows = 192, kBlockCols = 128;

}  // namespace

struct PackedMatrix::Block {
  Panels<float> panels;
};

PackedMatrix::PackedMatrix(Matrix<const float> b, Precision precision)
    : source_(b),
      precision_(precision),
      count_(ceil_div(b.cols, kBlockCols)),
      blocks_(new Block[count_]) {}

PackedMatrix::~PackedMatrix() = default;

bool PackedMatrix::holds(Matrix<const float> b, Precision precision) const {
  return precision == precision_ && b.data == source_.data && b.rows == source_.rows &&
         b.cols == source_.cols && b.col_stride == source_.col_stride;
}

void PackedMatrix::prepare(int threads) const {
  std::call_once(prepared_, [&] {
    const Index grain = ceil_div(kProductGrain, product_work(1, kBlockCols, source_.rows + 1));
    parallel_for(count_, grain, threads, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const Index j = i * kBlockCols, cols = std::min(kBlockCols, source_.cols - j);
        blocks_[i].panels = {source_.col_range(j, cols), std::numeric_limits<Index>::max(),
                             precision_};
      }
    });
  });
}

// A piece of work is one block by as many rows as stay in cache while the blocks go by.
void PackedMatrix::multiply(Matrix<const float> a, Matrix<float> c, Matrix<const float> start,
                            int threads) const {
  prepare(threads);
  const Index height = even_block(a.rows, kBlockRows);
  const Index grain = ceil_div(kProductGrain, product_work(height, kBlockCols, a.cols + 1));
  parallel_for(ceil_div(a.rows, height) * count_, grain, threads, [&](Index begin, Index end) {
    for (Index piece = begin; piece < end; ++piece) {
      const Index i = piece / count_ * height, rows = std::min(height, a.rows - i);
      const Index j = piece % count_ * kBlockCols, cols = std::min(kBlockCols, c.cols - j);
      blocks_[piece % count_].panels.multiply(a.row_range(i, rows), c.block(i, j, rows, cols),
                                              start.block(i, j, rows, cols));
    }
  });
}

}  // namespace nextword::kernels
