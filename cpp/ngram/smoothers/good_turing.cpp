// Katz back-off with Good-Turing discounts (Katz 1987). With r = c(h w):
//
//   p(w | h) = d(r) r / c(h) if r > 0, and alpha(h) p(w | h') otherwise
//   alpha(h) = (1 - sum of p(w | h)) / (1 - sum of p(w | h')), over the w seen after h
#include <algorithm>

#include "ngram/smoothing.h"

namespace nextword::ngram {
namespace {

constexpr Count kLargestDiscounted = 7;

// Less probability than this is rounding error.
constexpr double kNothing = 1e-6;

// d(r) = (r* / r - A) / (1 - A), with r* = (r + 1) n[r + 1] / n[r] and A = (k + 1) n[k + 1] / n[1].
// A count for which that is no discount is left whole, as in SRILM.
Discounts katz_ratios(const CountsOfCounts& n) {
  const double a = (kLargestDiscounted + 1) * n[kLargestDiscounted + 1] / n[1];
  Discounts ratios;
  for (Count r = 1; r <= kLargestDiscounted; ++r) {
    const double d = ((r + 1) * n[r + 1] / (r * n[r]) - a) / (1 - a);
    const bool sound = a < 1 && d > 0 && d <= 1;
    ratios.values.push_back(sound ? d : 1);
    ratios.fallback |= !sound;
  }
  return ratios;
}

double back_off(const Family& family, std::span<const double> ratios, Index vocabulary_size) {
  const auto seen = [&](Index i) { return family.kept(i) && family.counts[i] > 0; };
  const auto discounted = [&](Index i) {
    const Count r = family.counts[i];
    return r > kLargestDiscounted ? r : ratios[r - 1] * r;
  };
  Index words = 0;
  double claimed = 0, lower_left = 1;
  for (Index i = 0; i < family.size; ++i) {
    if (seen(i)) ++words, claimed += discounted(i), lower_left -= family.lower[i];
  }
  // With no other word to go to, the seen words share everything. If the discounts freed nothing,
  // the others get the share of one more token.
  const bool others = words < vocabulary_size && lower_left > 0;
  double total = others ? family.total() : claimed;
  if (others && total - claimed < kNothing * total) total += std::max(1.0, kNothing * total);

  double left = 1;  // from the rounded values, which the next order will subtract from 1 too
  for (Index i = 0; i < family.size; ++i) {
    if (seen(i)) left -= family.probabilities[i] = discounted(i) / total;
  }
  const double alpha = others ? left / lower_left : 1;
  for (Index i = 0; i < family.size; ++i) {
    if (!seen(i)) family.probabilities[i] = alpha * family.lower[i];
  }
  return alpha;
}

}  // namespace

Discounts good_turing(const Order& order) {
  const CountsOfCounts& n = order.counts_of_counts;
  // Unigrams are discounted only to make room for words that were never seen.
  const Discounts ratios = order.n == 1 && n[0] == 0
                               ? Discounts{std::vector<double>(kLargestDiscounted, 1)}
                               : katz_ratios(n);
  order.for_each_family([&](const Family& family) {
    return back_off(family, ratios.values, order.settings.kept_words);
  });
  return ratios;
}

}  // namespace nextword::ngram
