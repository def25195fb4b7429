#include "vectors/sparse_codes.h"

#include <algorithm>
#include <cmath>

#include "base/buffer.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/matmul.h"

namespace nextword::vectors {
namespace {

using kernels::Input;
using kernels::Matrix;

// `pull` starts as D x, and is kept at D x - gram a. A coordinate that stays at zero, as most do,
// then costs one comparison (Friedman et al. 2010, "covariance updates").
void descend(Input<float> gram, float penalty, Index sweeps, float* __restrict pull, float* code) {
  constexpr float kSettled = 1e-4f;
  const Index size = gram.rows;
  const auto account_for = [&](Index j, float change) {
    const float* const overlaps = gram.row(j);
    for (Index i = 0; i < size; ++i) pull[i] -= change * overlaps[i];
  };
  for (Index j = 0; j < size; ++j) {
    if (code[j] != 0) account_for(j, code[j]);
  }
  for (Index sweep = 0; sweep < sweeps; ++sweep) {
    float largest = 0;
    for (Index j = 0; j < size; ++j) {
      if (code[j] == 0 && pull[j] <= penalty) continue;
      const float best = std::max(0.0f, code[j] + (pull[j] - penalty) / gram(j, j));
      account_for(j, best - code[j]);
      largest = std::max(largest, std::abs(best - code[j]));
      code[j] = best;
    }
    if (largest < kSettled) return;
  }
}

}  // namespace

void improve_codes(Input<float> targets, Input<float> atoms, float penalty, float ridge,
                   Index sweeps, Matrix<float> codes, int threads, Progress& progress) {
  require(targets.cols == atoms.cols && codes.rows == targets.rows && codes.cols == atoms.rows,
          "codes of ", codes.rows, " by ", codes.cols, " and atoms of ", atoms.rows, " by ",
          atoms.cols, " cannot give targets of ", targets.rows, " by ", targets.cols);
  constexpr Index kBlock = 48;
  const Index size = atoms.rows, stride = round_up(size, kCacheLine / sizeof(float));
  Buffer<float> overlaps(size * stride), scratch(worker_count(threads) * kBlock * stride);
  const Matrix<float> gram(overlaps.data(), size, size, stride);
  kernels::matmul<float>(atoms, atoms.transposed(), gram, threads);
  for (Index j = 0; j < size; ++j) gram(j, j) += ridge;
  parallel_tasks(ceil_div(codes.rows, kBlock), threads, [&](Index block, int worker) {
    const Index first = block * kBlock, count = std::min(kBlock, codes.rows - first);
    const Matrix<float> pulls(scratch.data() + worker * kBlock * stride, count, size, stride);
    kernels::matmul<float>(targets.row_range(first, count), atoms.transposed(), pulls, 1);
    for (Index i = 0; i < count; ++i) {
      descend(gram, penalty, sweeps, pulls.row(i), codes.row(first + i));
      progress.advance(1);
    }
  });
}

}  // namespace nextword::vectors
