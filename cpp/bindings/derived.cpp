// The engines under counted vectors, sentence vectors, senses and sparse vectors.
#include <tuple>

#include "base/errors.h"
#include "bindings/common.h"
#include "text/ids.h"
#include "vectors/cooccurrence.h"
#include "vectors/senses.h"
#include "vectors/sparse_codes.h"

namespace nextword::bindings {
namespace {

// Offsets, columns and values.
using SparseArrays = std::tuple<Array<Index>, Array<std::int32_t>, Array<float>>;

vectors::SparseView as_sparse(const SparseArrays& arrays, Index width) {
  const auto& [offsets, columns, values] = arrays;
  const vectors::SparseView view{as_span(offsets), as_span(columns), as_span(values), width};
  without_gil([&] { view.check(); });
  return view;
}

SparseArrays to_arrays(vectors::SparseRows rows) {
  return {to_array(std::move(rows.offsets)), to_array(std::move(rows.columns)),
          to_array(std::move(rows.values))};
}

kernels::Matrix<const float> as_matrix(const Array<float>& array) {
  require(array.ndim() == 2, "a matrix has 2 axes, not ", array.ndim());
  return {array.data(), array.shape(0), array.shape(1)};
}

SparseArrays transpose(const SparseArrays& matrix, Index width, int threads) {
  const auto view = as_sparse(matrix, width);
  return to_arrays(without_gil([&] { return vectors::transpose(view, threads); }));
}

Array<float> multiply(const SparseArrays& sparse, const Array<float>& dense, int threads) {
  const auto b = as_matrix(dense);
  const auto a = as_sparse(sparse, b.rows);
  Buffer<float> c(a.height() * b.cols);
  interruptible({}, [&](Progress& progress) {
    vectors::multiply(a, b, {c.data(), a.height(), b.cols}, threads, progress);
  });
  return to_array(std::move(c), {a.height(), b.cols});
}

SparseArrays merge_entries(const SparseArrays& matrix, Index width, int threads) {
  const auto view = as_sparse(matrix, width);
  return to_arrays(
      interruptible({}, [&](Progress& p) { return vectors::merge_entries(view, threads, p); }));
}

SparseArrays positive_logs(const SparseArrays& matrix, const Array<float>& row_scales,
                           const Array<float>& column_scales, int threads) {
  const auto view = as_sparse(matrix, column_scales.size());
  return to_arrays(interruptible({}, [&](Progress& progress) {
    return vectors::positive_logs(view, as_span(row_scales), as_span(column_scales), threads,
                                  progress);
  }));
}

SparseArrays count_neighbours(const Array<WordId>& ids, const Array<WordId>& rows,
                              const Array<Index>& counts, const Array<double>& weights,
                              double sample, std::uint64_t seed, int threads,
                              const OnProgress& on_progress) {
  return to_arrays(interruptible(on_progress, [&](Progress& progress) {
    text::check_ids(as_span(ids), rows.size());
    const vectors::Subsampler subsampler(as_span(rows), as_span(counts), sample);
    return vectors::count_neighbours(as_span(ids), subsampler, counts.size(), as_span(weights),
                                     seed, threads, progress);
  }));
}

std::pair<Array<float>, Array<std::int32_t>> find_senses(
    const Array<WordId>& ids, const Array<float>& table, const Array<WordId>& words, Index count,
    Index senses, Index window, std::uint64_t seed, int threads, const OnProgress& on_progress) {
  const auto rows = as_matrix(table);
  auto [centres, labels] = interruptible(on_progress, [&](Progress& progress) {
    return vectors::find_senses(as_span(ids), rows, as_span(words), count,
                                {senses, window, seed, threads}, progress);
  });
  return {to_array(std::move(centres), {count, senses, rows.cols}), to_array(std::move(labels))};
}

void improve_codes(const Array<float>& targets, const Array<float>& atoms, Array<float>& codes,
                   float penalty, float ridge, Index sweeps, int threads,
                   const OnProgress& on_progress) {
  const auto x = as_matrix(targets), d = as_matrix(atoms), shape = as_matrix(codes);
  const kernels::Matrix<float> a(codes.mutable_data(), shape.rows, shape.cols);
  interruptible(on_progress, [&](Progress& progress) {
    vectors::improve_codes(x, d, penalty, ridge, sweeps, a, threads, progress);
  });
}

}  // namespace

void bind_derived(py::module_ module) {
  module.def("transpose", &transpose, "matrix"_a, "width"_a, "threads"_a);
  module.def("multiply", &multiply, "sparse"_a, "dense"_a, "threads"_a);
  module.def("merge_entries", &merge_entries, "matrix"_a, "width"_a, "threads"_a);
  module.def("positive_logs", &positive_logs, "matrix"_a, "row_scales"_a, "column_scales"_a,
             "threads"_a);
  module.def("count_neighbours", &count_neighbours, "ids"_a, "rows"_a, "counts"_a, "weights"_a,
             "sample"_a, "seed"_a, "threads"_a, "on_progress"_a);
  module.def("find_senses", &find_senses, "ids"_a, "table"_a, "words"_a, "count"_a, "senses"_a,
             "window"_a, "seed"_a, "threads"_a, "on_progress"_a);
  module.def("improve_codes", &improve_codes, "targets"_a, "atoms"_a, "codes"_a.noconvert(),
             "penalty"_a, "ridge"_a, "sweeps"_a, "threads"_a, "on_progress"_a);
}

}  // namespace nextword::bindings
