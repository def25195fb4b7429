// Laplace, or add-k, smoothing over a vocabulary of V words:
//
//   p(w | h) = (c(h w) + k) / (c(h) + k V)
//
// That is interpolation with the uniform distribution. Only the whole context counts, so every
// shorter one is made uniform.
#include <algorithm>

#include "ngram/smoothing.h"

namespace nextword::ngram {

Discounts laplace(const Order& order) {
  const double added = order.settings.add_k * order.settings.kept_words;
  order.for_each_family([&](const Family& family) {
    if (order.is_highest() || family.opens_sentence) {
      return interpolate(family, family.total() + added, [](Count c) -> double { return c; });
    }
    std::copy_n(family.lower, family.size, family.probabilities);
    return 1.0;
  });
  return {};
}

}  // namespace nextword::ngram
