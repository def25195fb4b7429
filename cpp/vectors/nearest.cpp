// A tile of words is multiplied by the terms of a block of queries, and searched while the
// products are still in the cache. Queries that share a term share its products, which is most of
// the work in a test of analogies: its thousands of questions use a few hundred words.
#include "vectors/nearest.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/lanes.h"
#include "kernels/matmul.h"
#include "text/ids.h"

namespace nextword::vectors {
namespace {

using kernels::Matrix;
using Floats = simd::Vector<float>;

constexpr int kLanes = simd::kLanes<float>, kVectors = simd::kRegisters / 4;
constexpr Index kGroup = kVectors * kLanes;  // the words whose scores are held in registers
constexpr Index kBlockTerms = 384, kBlockQueries = 4096;
constexpr Index kTileProducts = 3 << 14, kWidestTile = 1024;
constexpr float kLowest = -std::numeric_limits<float>::infinity();
constexpr float kEpsilon = 1e-6f;  // gensim's; it keeps 3CosMul from dividing by zero

struct Hit {
  float score = kLowest;
  WordId row = -1;
};

constexpr auto is_better = [](const Hit& a, const Hit& b) {
  return a.score != b.score ? a.score > b.score : a.row < b.row;
};

// Consecutive queries, with a copy of their distinct terms.
struct Block {
  Index first = 0, queries = 0, terms = 0;
  std::vector<float> vectors;
  std::vector<WordId> members;
};

std::vector<Block> make_blocks(const Queries& queries) {
  std::vector<Block> blocks;
  std::vector<Index> block_of(queries.terms.rows);  // counted from 1
  std::vector<WordId> place(queries.terms.rows);
  for (Index query = 0; query < queries.members.rows; ++query) {
    if (blocks.empty() || blocks.back().terms >= kBlockTerms ||
        blocks.back().queries == kBlockQueries) {
      blocks.emplace_back().first = query;
    }
    Block& block = blocks.back();
    for (const WordId term : std::span(queries.members.row(query), queries.members.cols)) {
      if (std::exchange(block_of[term], std::ssize(blocks)) != std::ssize(blocks)) {
        place[term] = static_cast<WordId>(block.terms++);
        const float* const vector = queries.terms.row(term);
        block.vectors.insert(block.vectors.end(), vector, vector + queries.terms.cols);
      }
      block.members.push_back(place[term]);
    }
    ++block.queries;
  }
  return blocks;
}

// With one term, each number is used once and memory sets the pace. The hardware's prefetcher stops
// at every page, so the rows are asked for some pages ahead.
void stream_products(Matrix<const float> words, const float* term, float* products) {
  constexpr Index kRows = 4, kAhead = 4096;
  for (Index first = 0; first < words.rows; first += kRows) {
    Floats sums[kRows] = {};
    const float* rows[kRows];
    for (Index i = 0; i < kRows; ++i) rows[i] = words.row(std::min(first + i, words.rows - 1));
    kernels::for_lanes<float>(words.cols, [&](Index j, int count) {
      const Floats part = kernels::load(term + j, count);
#pragma GCC unroll 4
      for (Index i = 0; i < kRows; ++i) {
        __builtin_prefetch(rows[i] + j + kAhead);
        sums[i] += part * kernels::load(rows[i] + j, count);
      }
    });
    for (Index i = 0; i < kRows; ++i) products[first + i] = kernels::sum_lanes(sums[i]);
  }
}

// One query's scores for a group of words, from their products with the block's terms.
template <Objective kObjective>
[[gnu::always_inline]] inline void score_group(Matrix<const float> products, const float* scales,
                                               std::span<const WordId> members, Index positives,
                                               Floats (&scores)[kVectors]) {
  constexpr bool kAdds = kObjective == Objective::kAdd;
  const auto combine = [&](std::span<const WordId> terms, Floats(&totals)[kVectors]) {
    std::ranges::fill(totals, simd::broadcast(kAdds ? 0.f : 1.f));
    for (const WordId term : terms) {
      for (int v = 0; v < kVectors; ++v) {
        const Floats cosines =
            simd::load(products.row(term) + v * kLanes) * simd::load(scales + v * kLanes);
        totals[v] = kAdds ? totals[v] + cosines : totals[v] * (0.5f + 0.5f * cosines);
      }
    }
  };
  Floats negative[kVectors];
  combine(members.first(positives), scores);
  combine(members.subspan(positives), negative);
  for (int v = 0; v < kVectors; ++v) {
    scores[v] = kAdds ? scores[v] - negative[v] : scores[v] / (negative[v] + kEpsilon);
  }
}

// Searches some words for one block. Each query's hits are a heap with the worst on top.
template <Objective kObjective>
void search(const Candidates& words, Index begin, Index end, const Queries& queries,
            const Block& block, Matrix<Hit> heaps, Progress& progress) {
  const Index width =
      std::clamp(kTileProducts / block.terms / kGroup * kGroup, kGroup, kWidestTile);
  const Matrix<const float> terms(block.vectors.data(), block.terms, queries.terms.cols);
  Buffer<float> storage(block.terms * (width + kLanes), 0), scales(width, 0);
  const Matrix<float> products(storage.data(), block.terms, width, width + kLanes);

  const auto offer = [&](Index query, float score, Index row) {
    const std::span heap(heaps.row(query), heaps.cols);
    const std::span excluded(queries.excluded.row(block.first + query), queries.excluded.cols);
    if (std::ranges::count(excluded, words.forms.empty() ? row : words.forms[row])) return;
    std::ranges::pop_heap(heap, is_better);
    heap.back() = {score, static_cast<WordId>(row)};
    std::ranges::push_heap(heap, is_better);
  };
  for (Index tile = begin; tile < end; tile += width) {
    const Index count = std::min(width, end - tile);
    const Matrix<const float> vectors = words.vectors.row_range(tile, count);
    if (block.terms == 1) {
      stream_products(vectors, terms.data, products.data);
    } else {
      kernels::matmul<float>(terms, vectors.transposed(), products.col_range(0, count), 1);
    }
    std::ranges::copy(words.inverse_lengths.subspan(tile, count), scales.data());
    for (Index query = 0; query < block.queries; ++query) {
      const std::span members(&block.members[query * queries.members.cols], queries.members.cols);
      for (Index group = 0; group < count; group += kGroup) {
        Floats scores[kVectors], best = simd::broadcast(kLowest);
        score_group<kObjective>(products.col_range(group, kGroup), &scales[group], members,
                                queries.positives, scores);
        for (const Floats some : scores) best = kernels::maximum(some, best);
        if (kernels::reduce(best, kernels::maximum<Floats>) <= heaps(query, 0).score) continue;
        float each[kGroup];
        for (int v = 0; v < kVectors; ++v) simd::store(each + v * kLanes, scores[v]);
        for (Index i = 0; i < std::min(kGroup, count - group); ++i) {
          if (each[i] > heaps(query, 0).score) offer(query, each[i], tile + group + i);
        }
      }
    }
    progress.advance(0);
  }
}

void check(const Candidates& words, const Queries& queries, Index k) {
  const Index count = words.vectors.rows;
  require(k >= 1 && k <= count, "k is ", k, " for ", count, " words");
  require(std::ssize(words.inverse_lengths) == count &&
              (words.forms.empty() || std::ssize(words.forms) == count),
          count, " words cannot have ", words.inverse_lengths.size(), " lengths and ",
          words.forms.size(), " forms");
  const auto& members = queries.members;
  require(members.cols >= 1 && queries.positives >= 0 && queries.positives <= members.cols,
          "a query of ", members.cols, " terms cannot have ", queries.positives, " positive ones");
  require(queries.excluded.rows == members.rows, members.rows, " queries cannot have ",
          queries.excluded.rows, " rows of exclusions");
  text::check_ids({members.data, members.row(members.rows)}, queries.terms.rows);
}

}  // namespace

Answers nearest(const Candidates& candidates, const Queries& queries, Index k, int threads,
                Progress& progress) {
  check(candidates, queries, k);
  const Index count = queries.members.rows, words = candidates.vectors.rows;
  const std::vector<Block> blocks = make_blocks(queries);

  // With few blocks, the words are cut into ranges too, so that every thread has work.
  const Index workers = worker_count(threads);
  const Index work = kernels::product_work(count, words, candidates.vectors.cols);
  const Index wanted = blocks.size() > 1 ? ceil_div(4 * workers, std::ssize(blocks)) : workers;
  const Index most = std::min(work / kernels::kProductGrain, words / std::max(k, kWidestTile));
  const Index ranges = std::max<Index>(std::min(wanted, most), 1);
  Buffer<Hit> hits(count * ranges * k, Hit{});
  parallel_tasks(std::ssize(blocks) * ranges, threads, [&](Index task, int) {
    const Block& block = blocks[task / ranges];
    const Index range = task % ranges;
    const Matrix<Hit> heaps(&hits[(range * count + block.first) * k], block.queries, k);
    (queries.objective == Objective::kAdd
         ? search<Objective::kAdd>
         : search<Objective::kMultiply>)(candidates, words * range / ranges,
                                         words * (range + 1) / ranges, queries, block, heaps,
                                         progress);
  });

  Answers answers{Buffer<WordId>(count * k), Buffer<float>(count * k)};
  parallel_for(count, ceil_div(1024, ranges * k), threads, [&](Index begin, Index end) {
    std::vector<Hit> all(ranges * k);
    for (Index query = begin; query < end; ++query) {
      for (Index range = 0; range < ranges; ++range) {
        std::copy_n(&hits[(range * count + query) * k], k, &all[range * k]);
      }
      std::ranges::partial_sort(all, all.begin() + k, is_better);
      std::transform(&all[0], all.data() + k, &answers.rows[query * k], std::mem_fn(&Hit::row));
      std::transform(&all[0], all.data() + k, &answers.scores[query * k], std::mem_fn(&Hit::score));
    }
  });
  return answers;
}

}  // namespace nextword::vectors
