#include "ngram/arpa/sorter.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/parallel.h"

namespace nextword::ngram::arpa {
namespace {

constexpr int kFewestParentBits = 4;  // so that a tiny table is not spread over every bucket
constexpr Index kFirstSlab = 1 << 13, kLargestSlab = 1 << 19;

}  // namespace

Sorter::Sorter(Tables& tables, int threads)
    : tables_(tables), threads_(threads), shelves_(worker_count(threads)) {
  start();
}

void Sorter::start() {
  n_ = static_cast<int>(tables_.size()) + 1;
  const int parent_bits = std::bit_width<std::uint64_t>(tables_.back().size());
  shift_ = std::max(parent_bits - kBucketBits, kFewestParentBits);
  for (Shelf& shelf : shelves_) {
    auto slabs = std::move(shelf.slabs);
    (shelf = {}).slabs = std::move(slabs);
  }
}

void Sorter::Shelf::open_page(Node bucket) {
  if (spare.empty()) {
    if (slabs_used == slabs.size()) {
      slabs.emplace_back(slabs.empty() ? kFirstSlab
                                       : std::min(4 * slabs.back().size(), kLargestSlab));
    }
    spare = slabs[slabs_used++];
  }
  next[bucket] = spare.data();
  end[bucket] = spare.data() + kPage;
  pages[bucket].push_back(spare.data());
  spare = spare.subspan(kPage);
}

Range Sorter::parents_in(Index bucket) const {
  return {bucket << shift_, std::min((bucket + 1) << shift_, tables_[n_ - 2].size())};
}

Index Sorter::size_of(Index bucket) const {
  Index size = 0;
  for (const Shelf& shelf : shelves_) {
    size += std::ssize(shelf.pages[bucket]) * kPage - (shelf.end[bucket] - shelf.next[bucket]);
  }
  return size;
}

// A counting sort by parent.
void Sorter::group(Index bucket, Scratch& scratch) const {
  const auto for_each_entry = [&](const auto& visit) {
    for (const Shelf& shelf : shelves_) {
      for (const Entry* const& page : shelf.pages[bucket]) {
        const bool is_last = &page == &shelf.pages[bucket].back();
        std::for_each<const Entry*>(page, is_last ? shelf.next[bucket] : page + kPage, visit);
      }
    }
  };
  const Range parents = parents_in(bucket);
  auto& [entries, ends] = scratch;
  entries.resize(std::max(size_of(bucket), std::ssize(entries)));
  ends.assign(parents.size(), 0);
  for_each_entry([&](const Entry& entry) { ++scratch.ends[entry.parent - parents.begin]; });
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), Node{0});
  for_each_entry([&](const Entry& entry) {
    scratch.entries[scratch.ends[entry.parent - parents.begin]++] = entry;
  });
}

std::span<const Entry> Sorter::sort(Index bucket, Scratch& scratch) const {
  group(bucket, scratch);
  Entry* const entries = scratch.entries.data();
  Node begin = 0;
  for (const Node end : scratch.ends) {
    if (end - begin > 1) std::ranges::sort(entries + begin, entries + end, {}, &Entry::symbol);
    begin = end;
  }

  Entry* last = nullptr;
  std::size_t size = 0;
  for (const Entry& entry : std::span(entries, begin)) {
    const bool repeats =
        size > 0 && (entry.parent == last->parent) & (entry.symbol == last->symbol);
    if (!repeats) [[likely]] {
      *(last = entries + size++) = entry;
    } else if (!std::isnan(entry.log_prob)) {
      if (!std::isnan(last->log_prob)) throw Repeated{n_, entry};
      *last = entry;
    }
  }
  return {entries, size};
}

void Sorter::finish(bool is_highest) {
  const Index buckets = ceil_div(tables_.back().size(), Index{1} << shift_);
  std::vector<Scratch> scratch(shelves_.size());
  const bool has_implied = std::ranges::any_of(shelves_, &Shelf::has_implied);
  std::vector<Index> starts(buckets + 1, 0);
  parallel_tasks(buckets, threads_, [&](Index bucket, int worker) {
    starts[bucket + 1] = has_implied ? sort(bucket, scratch[worker]).size() : size_of(bucket);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  const Index size = starts.back();
  check_nodes(size);
  Table table{symbol_buffer(size), Buffer<float>(size), Buffer<Context>(is_highest ? 0 : size + 1)};
  Buffer<Context>& contexts = tables_.back().contexts;
  parallel_tasks(buckets, threads_, [&](Index bucket, int worker) {
    const std::span<const Entry> entries = sort(bucket, scratch[worker]);
    const Range parents = parents_in(bucket);
    std::vector<Node>& sizes = scratch[worker].ends;
    std::ranges::fill(sizes, 0);
    for (Index node = starts[bucket]; const Entry& entry : entries) {
      ++sizes[entry.parent - parents.begin];
      table.symbols[node] = entry.symbol;
      table.log_probs[node] = entry.log_prob;
      if (!is_highest) table.contexts[node] = {0, entry.backoff};
      ++node;
    }
    Node first_child = static_cast<Node>(starts[bucket]);
    for (Index i = 0; i < parents.size(); first_child += sizes[i++]) {
      contexts[parents.begin + i].first_child = first_child;
    }
  });
  contexts[contexts.size() - 1] = {static_cast<Node>(size), 0};
  if (!is_highest) table.contexts[size] = {0, 0};
  tables_.push_back(std::move(table));
  start();
}

}  // namespace nextword::ngram::arpa
