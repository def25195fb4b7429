#include "kernels/sparse_matmul.h"

#include <array>
#include <span>

#include "base/pool.h"
#include "kernels/lanes.h"
#include "kernels/matmul.h"
#include "kernels/panels.h"

namespace nextword::kernels {
namespace {

constexpr int kMaxVectors = 8;  // enough independent sums to hide a multiply-add's latency
constexpr Index kMaxWidth = kMaxVectors * kLanes<float>;

// Skipping zeros costs a load from cache for every multiply-add, where matmul shares one among six.
constexpr double kMaxDensity = 0.33;

// Judges by a few rows, spread over the matrix.
bool is_sparse(Input<float> a) {
  constexpr Index kSamples = 16;
  Index seen = 0, nonzero = 0;
  for (Index i = 0; i < a.rows; i += ceil_div(a.rows, kSamples), seen += a.cols) {
    nonzero += std::count_if(a.row(i), a.row(i) + a.cols, [](float x) { return x != 0; });
  }
  return nonzero < kMaxDensity * seen;
}

// Lists where a row is not zero, without branches. `places` has room for an extra vector.
std::span<const int> find_nonzero(const float* row, Index size, int* places) {
  int* end = places;
#if defined(__AVX512F__)
  for_lanes<float>(size, [&](Index i, int n) {
    const __mmask16 found = _mm512_cmpneq_ps_mask(load(row + i, n), _mm512_setzero_ps());
    const auto numbers = std::bit_cast<__m512i>(lane_numbers<float>() + static_cast<int>(i));
    _mm512_storeu_si512(end, _mm512_maskz_compress_epi32(found, numbers));
    end += std::popcount(found);
  });
#else
  for (int i = 0; i < size; ++i) {
    *end = i;
    end += row[i] != 0;
  }
#endif
  return {places, end};
}

// One row of c, kVectors wide: a weighted sum of some rows of b.
template <int kVectors>
void add_rows(const float* a, std::span<const int> places, Input<float> b, float* c,
              const float* start) {
  Vector<float> sums[kVectors];
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v) sums[v] = load(start + v * kLanes<float>);
  for (const int k : places) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) sums[v] += a[k] * load(b.row(k) + v * kLanes<float>);
  }
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v) store(c + v * kLanes<float>, sums[v]);
}

constexpr auto kKernels = []<int... kI>(std::integer_sequence<int, kI...>) {
  return std::array{&add_rows<kI + 1>...};
}(std::make_integer_sequence<int, kMaxVectors>());

}  // namespace

void sparse_matmul(Input<float> a, Input<float> b, Matrix<float> c, Input<float> start) {
  if (c.cols % kLanes<float> != 0 || !is_sparse(a)) return matmul<float>(a, b, c, 1, start);
  const Pooled<int> storage(a.cols + kLanes<float>);
  const Index width = even_block(c.cols, kMaxWidth, kLanes<float>);
  for (Index i = 0; i < c.rows; ++i) {
    const auto places = find_nonzero(a.row(i), a.cols, storage.data());
    for (Index j = 0; j < c.cols; j += width) {
      const Index cols = std::min(width, c.cols - j);
      kKernels[cols / kLanes<float> - 1](a.row(i), places, b.col_range(j, cols), c.row(i) + j,
                                         start.row(i) + j);
    }
  }
}

}  // namespace nextword::kernels
