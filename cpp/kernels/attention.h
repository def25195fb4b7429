// Dot-product attention over one sequence (Luong et al. 2015), on the calling thread.
#pragma once

#include "kernels/panels.h"

namespace nextword::kernels {

class Attention {
 public:
  // `memory` has a row for each position, and must outlive this. `uses` is as for Panels.
  Attention(Matrix<const float> memory, Index uses);

  // weights = softmax(queries * memory'), and contexts = weights * memory. A row's result does not
  // depend on the rows beside it.
  void attend(Matrix<const float> queries, Matrix<float> weights, Matrix<float> contexts) const;

 private:
  Panels<float> keys_, values_;
};

}  // namespace nextword::kernels
