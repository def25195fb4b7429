// Interpolated Witten-Bell smoothing (Witten and Bell 1991), where T(h) different words follow h:
//
//   p(w | h) = (c(h w) + T(h) p(w | h')) / (c(h) + T(h))
#include <algorithm>

#include "ngram/smoothing.h"

namespace nextword::ngram {

Discounts witten_bell(const Order& order) {
  order.for_each_family([](const Family& family) {
    const Index different = family.size - std::count(family.counts, family.counts + family.size, 0);
    return interpolate(family, family.total() + different, [](Count c) -> double { return c; });
  });
  return {};
}

}  // namespace nextword::ngram
