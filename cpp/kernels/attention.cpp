#include "kernels/attention.h"

#include "kernels/softmax.h"

namespace nextword::kernels {

Attention::Attention(Matrix<const float> memory, Index uses)
    : keys_(memory.transposed(), uses), values_(memory, uses) {}

void Attention::attend(Matrix<const float> queries, Matrix<float> weights,
                       Matrix<float> contexts) const {
  keys_.multiply(queries, weights);
  softmax<float>(weights, weights, 1);
  values_.multiply(weights, contexts);
}

}  // namespace nextword::kernels
