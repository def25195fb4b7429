#include "nn/gradient.h"

#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/copy.h"
#include "kernels/lanes.h"
#include "nn/tensor.h"

namespace nextword::nn {
namespace {

// table[ids[i]] += values[i]. Each worker takes the ids that fall to it, so none writes another's.
void scatter_add(std::span<const std::int32_t> ids, const float* values, Index width,
                 float* table) {
  const Index count = std::ssize(ids), workers = worker_count(context().threads);
  const auto parts = static_cast<std::uint32_t>(
      std::clamp<Index>(count * width / kernels::kStreamGrain, 1, workers));
  parallel_for(parts, 1, context().threads, [=](Index begin, Index end) {
    for (Index i = 0; i < count; ++i) {
      const Index owner = static_cast<std::uint32_t>(ids[i]) % parts;
      if (owner < begin || owner >= end) continue;
      float* row = table + ids[i] * width;
      for (Index j = 0; j < width; ++j) row[j] += values[i * width + j];
    }
  });
}

Pooled<float> zeros(Index size) {
  Pooled<float> values(size);
  parallel_for(size, kernels::kStreamGrain, context().threads,
               [&](Index begin, Index end) { std::fill(&values[begin], &values[end], 0.0f); });
  return values;
}

}  // namespace

void Gradient::add(Pooled<float> dense) {
  if (sparse()) {
    scatter_add(rows_, values(), width_, dense.data());
  } else if (!empty()) {
    return kernels::add(dense.data(), values(), size(), context().threads);
  }
  clear();
  values_ = std::move(dense);
}

void Gradient::add_rows(std::span<const std::int32_t> ids, const float* rows, Index width,
                        Index table_size) {
  if ((!empty() && width_ != width) || table_size <= size() + std::ssize(ids) * width) {
    make_dense(table_size);
    return scatter_add(ids, rows, width, values());
  }
  const std::vector<std::int32_t> old_rows = std::exchange(rows_, {});
  const std::size_t kept = old_rows.size(), count = kept + ids.size();
  std::vector<std::uint64_t> keys(count);  // the id, and then where it stands
  for (std::size_t i = 0; i < count; ++i) {
    keys[i] = std::uint64_t(i < kept ? old_rows[i] : ids[i - kept]) << 32 | i;
  }
  std::sort(keys.begin() + kept, keys.end());
  std::inplace_merge(keys.begin(), keys.begin() + kept, keys.end());
  std::vector<std::size_t> starts;  // of each row's keys
  for (std::size_t i = 0; i < count; ++i) {
    const auto id = static_cast<std::int32_t>(keys[i] >> 32);
    if (!rows_.empty() && rows_.back() == id) continue;
    rows_.push_back(id);
    starts.push_back(i);
  }
  starts.push_back(count);
  width_ = width;
  const Pooled<float> old = std::exchange(values_, Pooled<float>(std::ssize(rows_) * width));
  const auto source = [&](std::size_t i) {
    const std::size_t place = static_cast<std::uint32_t>(keys[std::min(i, count - 1)]);
    return place < kept ? &old[place * width] : rows + (place - kept) * width;
  };
  parallel_for(std::ssize(rows_), ceil_div(kernels::kStreamGrain, width + 1), context().threads,
               [&](Index begin, Index end) {
                 for (Index row = begin; row < end; ++row) {
                   float* const sum = values() + row * width;
                   for (std::size_t i = starts[row]; i < starts[row + 1]; ++i) {
                     const float *part = source(i), *ahead = source(i + 2);
                     const bool first = i == starts[row];
                     kernels::for_lanes<float>(width, [=](Index j, int n) {
                       __builtin_prefetch(ahead + j);
                       const auto value = kernels::load(part + j, n);
                       kernels::store(sum + j, first ? value : value + kernels::load(sum + j, n),
                                      n);
                     });
                   }
                 }
               });
}

void Gradient::make_dense(Index size) {
  if (empty() || sparse()) add(zeros(size));
}

void Gradient::spread(std::span<const std::int32_t> rows, Index width) {
  require((empty() || width_ == width) && std::ranges::includes(rows, rows_),
          "the gradient has values outside those rows");
  Pooled<float> wider(std::ssize(rows) * width);
  for (std::size_t i = 0, own = 0; i < rows.size(); ++i) {
    if (own < rows_.size() && rows_[own] == rows[i]) {
      std::copy_n(values() + own++ * width, width, &wider[i * width]);
    } else {
      std::fill_n(&wider[i * width], width, 0.0f);
    }
  }
  values_ = std::move(wider);
  rows_.assign(rows.begin(), rows.end());
  width_ = width;
}

Pooled<float> Gradient::take(Index size) {
  make_dense(size);
  return std::exchange(values_, {});
}

}  // namespace nextword::nn
