// Interpolated Kneser-Ney smoothing (Kneser and Ney 1995; Chen and Goodman 1998):
//
//   p(w | h) = (a(h w) - D(a(h w))) / a(h) + gamma(h) p(w | h')
//
// The adjusted count a is the number of different words that precede the n-gram. At the highest
// order, and after `<s>`, it is the plain count.
#include <algorithm>

#include "ngram/smoothing.h"

namespace nextword::ngram {
namespace {

// A discount of 0 could leave nothing for unseen words.
constexpr double kRounding = 1e-9;

// The discounts are for counts of 1, 2, and 3 or more.
void subtract(const Order& order, double d1, double d2, double d3) {
  const std::array<double, 4> discount{0, d1, d2, d3};
  order.for_each_family([&](const Family& family) {
    return interpolate(family, family.total(),
                       [&](Count a) { return a - discount[std::min<Count>(a, 3)]; });
  });
}

}  // namespace

// D(r) = r - (r + 1) Y n[r + 1] / n[r]: Chen and Goodman's equation 26.
Discounts modified_kneser_ney(const Order& order) {
  const CountsOfCounts& n = order.counts_of_counts;
  const double y = n[1] / (n[1] + 2 * n[2]);
  Discounts discounts;
  for (const int r : {1, 2, 3}) {
    discounts.values.push_back(r - (r + 1) * y * n[r + 1] / n[r]);
    discounts.fallback |= n[r] == 0 || !(discounts.values.back() > kRounding);
  }
  if (discounts.fallback) {
    discounts.values.assign(order.settings.fallback.begin(), order.settings.fallback.end());
  }
  subtract(order, discounts.values[0], discounts.values[1], discounts.values[2]);
  return discounts;
}

// D = n[1] / (n[1] + 2 n[2]), whatever the count.
Discounts original_kneser_ney(const Order& order) {
  const CountsOfCounts& n = order.counts_of_counts;
  const bool fallback = n[1] == 0 || n[2] == 0;
  const double discount = fallback ? order.settings.fallback[0] : n[1] / (n[1] + 2 * n[2]);
  subtract(order, discount, discount, discount);
  return {{discount}, fallback};
}

}  // namespace nextword::ngram
