#include "vectors/network.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/random.h"
#include "vectors/mean.h"

namespace nextword::vectors {
namespace {

constexpr Index kRowsPerThread = 1024;

const Settings& checked(const Settings& settings, std::span<const Index> counts) {
  constexpr Index kLimit = 1 << 16;
  for (const auto& [name, value] : {std::pair("dim", settings.dim),
                                    {"window", settings.window},
                                    {"negative", settings.hierarchical ? 1 : settings.negative}}) {
    require(value >= 1 && value <= kLimit, name, " is ", value, "; it must be from 1 to ", kLimit);
  }
  require(settings.epochs >= 1 && settings.learning_rate > 0 && settings.sample >= 0,
          "epochs and learning_rate must be positive, and sample cannot be negative");
  require(std::abs(settings.negative_exponent) <= 10, "negative_exponent must be from -10 to 10");
  require(!counts.empty() && counts.back() > 0 && std::is_sorted(counts.rbegin(), counts.rend()),
          "counts must be positive, with the highest first");
  return settings;
}

std::vector<double> powers(std::span<const Index> counts, double exponent) {
  std::vector<double> weights;
  weights.reserve(counts.size());
  for (const Index count : counts) weights.push_back(std::pow(count, exponent));
  return weights;
}

std::vector<Index> count_subwords(const SubwordRows& parts, std::span<const Index> counts) {
  if (parts.rows.empty()) return {};
  require(parts.offsets.size() == counts.size() + 1, "there are subwords for ",
          parts.offsets.size() - 1, " words, and counts for ", counts.size());
  std::vector<Index> totals(std::ranges::max(parts.rows) + 1);
  for (Index word = 0; word < std::ssize(counts); ++word) {
    for (const WordId row : parts[word]) totals[row] += counts[word];
  }
  return totals;
}

// Uniform within spread / dim of zero. Row i draws from the stream first_stream + i.
Matrix random_rows(Index rows, float spread, Index first_stream, const Settings& settings) {
  Matrix matrix(rows, settings.dim);
  const std::uint64_t seed = Random(settings.seed).bits();
  parallel_for(rows, kRowsPerThread, settings.threads, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      std::fill_n(matrix[row], matrix.stride(), 0.0f);
      if (spread == 0) continue;
      Random random(seed, first_stream + row);
      std::generate_n(matrix[row], settings.dim,
                      [&] { return spread * (2 * random.uniform() - 1) / settings.dim; });
    }
  });
  return matrix;
}

}  // namespace

Network::Network(const Settings& wanted, std::span<const Index> word_counts, SubwordRows word_parts)
    : settings(checked(wanted, word_counts)),
      counts(word_counts.begin(), word_counts.end()),
      parts(std::move(word_parts)),
      subword_counts(count_subwords(parts, counts)),
      inputs(random_rows(std::ssize(counts), 1, 0, settings)),
      outputs(random_rows(std::ssize(counts), 0, 0, settings)),
      subwords(random_rows(std::ssize(subword_counts), 1, inputs.rows(), settings)) {
  if (settings.hierarchical) {
    tree.emplace(counts);
  } else {
    noise.emplace(powers(counts, settings.negative_exponent));
  }
}

// A word's own row is whatever brings the mean to its whole vector.
void Network::from_whole_vectors(std::span<const WordId> given) {
  if (tree && !given.empty()) outputs = tree->to_nodes(outputs);
  parallel_for(std::ssize(given), kRowsPerThread, settings.threads, [&](Index begin, Index end) {
    for (const WordId word : given.subspan(begin, end - begin)) {
      float* const own = inputs[word];
      const float terms = 1 + parts_of(word).size();
      for (Index d = 0; d < settings.dim; ++d) own[d] *= terms;
      for (const WordId part : parts_of(word)) {
        for (Index d = 0; d < settings.dim; ++d) own[d] -= subwords[part][d];
      }
    }
  });
}

void Network::to_whole_vectors() {
  if (tree) outputs = tree->to_words(outputs);
  if (subwords.rows() == 0) return;
  parallel_for(inputs.rows(), kRowsPerThread, settings.threads, [&](Index begin, Index end) {
    Matrix mean(2, settings.dim);
    std::vector<float*> terms;
    for (auto word = static_cast<WordId>(begin); word < end; ++word) {
      terms.assign({inputs[word]});
      for (const WordId part : parts_of(word)) terms.push_back(subwords[part]);
      take_mean(terms, mean[0], mean.stride());
      std::copy_n(mean[0], mean.stride(), inputs[word]);
    }
  });
}

}  // namespace nextword::vectors
