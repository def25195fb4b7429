// Making one order's table from n-grams that arrive in any order, on any thread.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "base/prefetch.h"
#include "ngram/table.h"

namespace nextword::ngram::arpa {

// The log probability of an n-gram that the file implies but does not list.
inline constexpr float kImplied = NAN;

struct Entry {
  Node parent;
  Symbol symbol;
  float log_prob, backoff;
};

// Thrown for an n-gram that is listed twice.
struct Repeated {
  int n;
  Entry entry;
};

// Deals the entries into buckets by parent. Each bucket is then sorted alone, in cache.
class Sorter {
 public:
  // For the order after that of the last table.
  Sorter(Tables& tables, int threads);

  void add(int worker, const Entry& entry) {
    Shelf& shelf = shelves_[worker];
    const Node bucket = entry.parent >> shift_;
    if (shelf.next[bucket] == shelf.end[bucket]) [[unlikely]] {
      shelf.open_page(bucket);
    }
    prefetch(shelf.next[bucket] + kCacheLine / sizeof(Entry));
    *shelf.next[bucket]++ = entry;
    shelf.has_implied |= std::isnan(entry.log_prob);
  }

  // Appends the table, and links its parents to it. Implied entries may repeat any other. The
  // sorter then takes the next order, in the same memory.
  void finish(bool is_highest);

 private:
  static constexpr int kBucketBits = 9, kBuckets = 1 << kBucketBits, kPage = 128;

  // One worker's entries: for each bucket, pages of which all but the last are full.
  struct alignas(kCacheLine) Shelf {
    void open_page(Node bucket);

    std::array<Entry*, kBuckets> next{}, end{};
    std::array<std::vector<const Entry*>, kBuckets> pages;
    std::vector<Buffer<Entry>> slabs;
    std::size_t slabs_used = 0;
    std::span<Entry> spare;
    bool has_implied = false;
  };

  struct Scratch {
    std::vector<Entry> entries;
    std::vector<Node> ends;  // of each parent's family in `entries`
  };

  void start();
  Range parents_in(Index bucket) const;
  Index size_of(Index bucket) const;
  void group(Index bucket, Scratch& scratch) const;
  std::span<const Entry> sort(Index bucket, Scratch& scratch) const;

  Tables& tables_;
  int threads_, n_, shift_;
  std::vector<Shelf> shelves_;
};

}  // namespace nextword::ngram::arpa
