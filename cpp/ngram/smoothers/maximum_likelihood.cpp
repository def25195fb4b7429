// Relative frequency, with no smoothing:
//
//   p(w | h) = c(h w) / c(h)
//
// The shorter context gets only what pruned n-grams had, and stands in for one never seen.
#include "ngram/smoothing.h"

namespace nextword::ngram {

Discounts maximum_likelihood(const Order& order) {
  order.for_each_family([](const Family& family) {
    return interpolate(family, family.total(), [](Count c) -> double { return c; });
  });
  return {};
}

}  // namespace nextword::ngram
