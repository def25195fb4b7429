#include "base/errors.h"
#include "bindings/common.h"
#include "vectors/binary_format.h"
#include "vectors/nearest.h"
#include "vectors/text_format.h"

namespace nextword::bindings {
namespace {

template <typename T>
kernels::Matrix<const T> as_matrix(const Array<T>& array) {
  require(array.ndim() == 2, "a matrix has 2 dimensions, not ", array.ndim());
  return {array.data(), array.shape(0), array.shape(1)};
}

void bind_formats(py::module_& module) {
  module.def(
      "parse_lines",
      [](const py::bytes& block, Index dim, Index limit, Index first_line) {
        const std::string_view text = block;
        auto [words, values] =
            without_gil([&] { return vectors::parse_lines(text, dim, limit, first_line); });
        return std::pair(words, to_array(std::move(values), {std::ssize(words), dim}));
      },
      "block"_a, "dim"_a, "limit"_a, "first_line"_a);
  module.def(
      "format_lines",
      [](const std::vector<std::string>& words, const Array<float>& values, Index dim) {
        const std::vector<std::string_view> views(words.begin(), words.end());
        return py::bytes(
            without_gil([&] { return vectors::format_lines(views, as_span(values), dim); }));
      },
      "words"_a, "values"_a, "dim"_a);
  module.def(
      "parse_records",
      [](const py::bytes& block, Index dim, Index limit) {
        const std::string_view data = block;
        auto records = without_gil([&] { return vectors::parse_records(data, dim, limit); });
        const std::vector<py::bytes> words(records.words.begin(), records.words.end());
        return std::tuple(words, to_array(std::move(records.values), {std::ssize(words), dim}),
                          records.bytes);
      },
      "block"_a, "dim"_a, "limit"_a, "Returns the words, their vectors, and the bytes they took.");
}

}  // namespace

void bind_word_vectors(py::module_ module) {
  bind_formats(module);
  module.def(
      "nearest",
      [](const Array<float>& matrix, const Array<float>& inverse_lengths,
         const Array<WordId>& forms, const Array<float>& terms, const Array<WordId>& members,
         Index positives, const Array<WordId>& excluded, bool multiply, Index k, int threads) {
        const vectors::Candidates candidates{as_matrix(matrix), as_span(inverse_lengths),
                                             as_span(forms)};
        const vectors::Queries queries{
            as_matrix(terms), as_matrix(members), positives, as_matrix(excluded),
            multiply ? vectors::Objective::kMultiply : vectors::Objective::kAdd};
        auto [rows, scores] = interruptible({}, [&](Progress& progress) {
          return vectors::nearest(candidates, queries, k, threads, progress);
        });
        return std::pair(to_array(std::move(rows), {queries.members.rows, k}),
                         to_array(std::move(scores), {queries.members.rows, k}));
      },
      "matrix"_a, "inverse_lengths"_a, "forms"_a, "terms"_a, "members"_a, "positives"_a,
      "excluded"_a, "multiply"_a, "k"_a, "threads"_a);
}

}  // namespace nextword::bindings
