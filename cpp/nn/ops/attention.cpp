#include "kernels/attention.h"

#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/copy.h"
#include "kernels/matmul.h"
#include "nn/ops.h"

namespace nextword::nn {
namespace {

using Matrix = kernels::Matrix<float>;

// One sequence's rows of an array that is laid out as `like`: steps x batch x width.
Matrix sequence(const Tensor& like, Index i, float* values = nullptr) {
  const Index width = like->cols();
  return {(values ? values : like->data()) + i * width, like->shape()[0], width,
          like->shape()[1] * width};
}

void for_sequences(const Tensor& queries, const Tensor& memory, FunctionRef<void(Index)> body) {
  const Index work = kernels::product_work(queries->shape()[0], memory->shape()[0], memory->cols());
  parallel_for(queries->shape()[1], ceil_div(kernels::kProductGrain, 4 * work + 1),
               context().threads, [&](Index begin, Index end) {
                 for (Index i = begin; i < end; ++i) body(i);
               });
}

// d score = weight * (d weight - sum(weight * d weight)), in place.
void through_softmax(Matrix weights, Matrix d) {
  for (Index t = 0; t < d.rows; ++t) {
    const float sum = std::transform_reduce(d.row(t), d.row(t) + d.cols, weights.row(t), 0.0f);
    for (Index s = 0; s < d.cols; ++s) d.row(t)[s] = weights.row(t)[s] * (d.row(t)[s] - sum);
  }
}

}  // namespace

void check_memory(const Tensor& memory, Ids lengths) {
  if (memory->rank() != 3 || memory->shape()[1] != std::ssize(lengths)) {
    fail("the memory of ", lengths.size(), " sequences must be (positions, ", lengths.size(),
         ", width), not ", describe(memory->shape()));
  }
  for (const std::int32_t length : lengths) {
    require(length >= 1 && length <= memory->shape()[0], "a length of ", length, " in a memory of ",
            memory->shape()[0], " positions");
  }
}

Attended attention(const Tensor& queries, const Tensor& memory, Ids lengths) {
  check_memory(memory, lengths);
  const Index batch = std::ssize(lengths), positions = memory->shape()[0];
  if (queries->rank() != 3 || queries->shape()[1] != batch || queries->cols() != memory->cols()) {
    fail("queries of shape ", describe(queries->shape()), " for a memory of shape ",
         describe(memory->shape()), "; only their first axes may differ");
  }
  const Index steps = queries->shape()[0];
  const Tensor contexts = make_tensor(queries->shape());
  const Tensor weights = make_tensor({steps, batch, positions});
  for_sequences(queries, memory, [&](Index i) {
    const Matrix w = sequence(weights, i);
    kernels::Attention(sequence(memory, i).row_range(0, lengths[i]), steps)
        .attend(sequence(queries, i), w.col_range(0, lengths[i]), sequence(contexts, i));
    kernels::copy<float>({}, w.col_range(lengths[i], positions - lengths[i]));
  });

  record(
      contexts, {queries, memory},
      [=, kept = std::vector(lengths.begin(), lengths.end())](const Variable&, Pooled<float> dy) {
        Pooled<float> d_memory(memory->size());
        for_sequences(queries, memory, [&](Index i) {
          const Index length = kept[i];
          const Pooled<float> room(steps * length);
          const Matrix d_scores(room.data(), steps, length), d = sequence(queries, i, dy.data());
          const Matrix m = sequence(memory, i).row_range(0, length);
          const Matrix w = sequence(weights, i).col_range(0, length);
          const Matrix padded = sequence(memory, i, d_memory.data());
          const Matrix dm = padded.row_range(0, length);
          kernels::matmul<float>(d, m.transposed(), d_scores, 1);
          through_softmax(w, d_scores);
          // The memory serves as the values, and as the keys.
          kernels::matmul<float>(w.transposed(), d, dm, 1);
          kernels::matmul<float>(d_scores.transposed(), sequence(queries, i), dm, 1, dm);
          kernels::copy<float>({}, padded.row_range(length, positions - length));
          kernels::matmul<float>(d_scores, m, d, 1);  // now the queries' gradient
        });
        pass_scaled(queries, std::move(dy), 1);
        pass_scaled(memory, std::move(d_memory), 1);
      });
  return {contexts, weights};
}

}  // namespace nextword::nn
