// Stupid backoff (Brants, Popat, Xu, Och and Dean 2007), whose scores are not probabilities:
//
//   S(w | h) = c(h w) / c(h) if c(h w) > 0, and 0.4 S(w | h') otherwise
//
// The factor is due even for a context that was never seen, and has no node to hold it. So each
// n-gram holds the factors of all the steps down to it. A context that starts with `<s>` is whole,
// as if padded, and a word never seen is one step below a word seen once.
#include <cmath>

#include "ngram/smoothing.h"

namespace nextword::ngram {

Discounts stupid_backoff(const Order& order) {
  constexpr double kFactor = 0.4;
  const double steps_down = std::pow(kFactor, order.settings.order - order.n);
  order.for_each_family([&](const Family& family) {
    const double scale = (family.opens_sentence ? 1 : steps_down) / family.total();
    for (Index i = 0; i < family.size; ++i) {
      family.probabilities[i] = scale * (family.counts[i] > 0 ? family.counts[i] : kFactor);
    }
    return 1.0;
  });
  return {};
}

}  // namespace nextword::ngram
