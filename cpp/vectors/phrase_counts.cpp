// One table of all the candidates would miss the cache at nearly every token, and need locks. So
// they are first dealt into parts by a hash, and each part is counted alone in a small table.
#include "vectors/phrase_counts.h"

#include <algorithm>
#include <bit>

#include "base/buffer.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "base/random.h"
#include "text/ids.h"
#include "vectors/phrase_table.h"

namespace nextword::vectors {
namespace {

constexpr Index kTokensPerPart = 1 << 15, kMostParts = 1 << 11;
constexpr Index kSmallestBlock = 1 << 15, kLargestBlock = 1 << 22;

class Counter {
 public:
  Counter(std::span<const WordId> ids, std::span<const bool> is_connector, int threads)
      : ids_(ids),
        is_connector_(is_connector),
        parts_(std::bit_ceil<std::uint64_t>(
            std::clamp(std::ssize(ids) / kTokensPerPart, Index{1}, kMostParts))),
        block_size_(std::clamp(std::ssize(ids) / (8 * worker_count(threads)), kSmallestBlock,
                               kLargestBlock)),
        blocks_(ceil_div(std::ssize(ids), block_size_)),
        threads_(threads) {}

  Index parts() const { return parts_; }

  // Copies each candidate's ids to its part.
  void deal(Progress& progress) {
    std::vector<std::vector<Index>> places(blocks_);
    parallel_tasks(blocks_, threads_, [&](Index block, int) {
      places[block].resize(parts_);
      Index* const sizes = places[block].data();
      for_candidates(block, [&](Index part, auto candidate) { sizes[part] += candidate.size(); });
      progress.advance(0);
    });
    starts_.assign(1, 0);
    for (Index part = 0, total = 0; part < parts_; ++part) {
      for (std::vector<Index>& place : places) total += std::exchange(place[part], total);
      starts_.push_back(total);
    }
    dealt_ = Buffer<WordId>(starts_.back());
    parallel_tasks(blocks_, threads_, [&](Index block, int) {
      Index* const next = places[block].data();
      for_candidates(block, [&](Index part, std::span<const WordId> candidate) {
        WordId* const place = &dealt_[next[part]];
        next[part] += candidate.size();
        std::copy_n(candidate.data(), 2, place);
        if (candidate.size() > 2) std::ranges::copy(candidate, place);
      });
      progress.advance(0);
    });
  }

  PhraseCounts count(Index part, Index min_count) const {
    const WordId *at = dealt_.data() + starts_[part], *const end =
                                                          dealt_.data() + starts_[part + 1];
    text::StringTable table;
    table.reserve(std::min((end - at) / 4, kTokensPerPart));
    std::vector<Index> counts;
    while (at < end) {
      const WordId* last = at + 1;
      while (is_connector_[*last]) ++last;
      const WordId number = table.insert(as_bytes({at, last + 1}));
      if (number == std::ssize(counts)) counts.push_back(0);
      ++counts[number];
      at = last + 1;
    }
    PhraseCounts kept;
    kept.distinct = table.size();
    for (Index number = 0; number < table.size(); ++number) {
      if (counts[number] < min_count) continue;
      const std::string_view bytes = table[number];
      kept.ids.resize(kept.ids.size() + bytes.size() / sizeof(WordId));
      std::memcpy(&kept.ids[kept.offsets.back()], bytes.data(), bytes.size());
      kept.offsets.push_back(std::ssize(kept.ids));
      kept.counts.push_back(counts[number]);
    }
    return kept;
  }

 private:
  // Calls visit(part, candidate) for each one that starts in the block.
  template <typename Visit>
  void for_candidates(Index block, const Visit& visit) const {
    const WordId* const ids = ids_.data();
    const bool* const is_connector = is_connector_.data();
    const Index end = std::min((block + 1) * block_size_, std::ssize(ids_)), mask = parts_ - 1;
    for (Index first = block * block_size_; first < end; ++first) {
      if (ids[first] == kBoundary || is_connector[ids[first]]) continue;
      Index last = first + 1;
      while (is_connector[ids[last]]) ++last;
      if (ids[last] == kBoundary) continue;
      const std::uint64_t ends = static_cast<std::uint64_t>(ids[first]) << 32 | ids[last];
      visit(mix_bits(ends) & mask, std::span(ids + first, ids + last + 1));
    }
  }

  std::span<const WordId> ids_;
  std::span<const bool> is_connector_;
  Index parts_, block_size_, blocks_;
  int threads_;
  Buffer<WordId> dealt_;
  std::vector<Index> starts_;
};

}  // namespace

PhraseCounts count_phrases(std::span<const WordId> ids, std::span<const bool> is_connector,
                           Index min_count, int threads, Progress& progress) {
  text::check_ids(ids, std::ssize(is_connector));
  require(!ids.empty() && ids.back() == kBoundary && !is_connector[kBoundary],
          "the text must end with </s>, which cannot be a connector");
  Counter counter(ids, is_connector, threads);
  counter.deal(progress);

  const Index tokens = std::ssize(ids), count = counter.parts();
  std::vector<PhraseCounts> parts(count);
  parallel_tasks(count, threads, [&](Index part, int) {
    parts[part] = counter.count(part, min_count);
    progress.advance(tokens * (part + 1) / count - tokens * part / count);
  });
  PhraseCounts all;
  for (const PhraseCounts& part : parts) {
    for (const Index end : std::span(part.offsets).subspan(1)) {
      all.offsets.push_back(std::ssize(all.ids) + end);
    }
    all.ids.insert(all.ids.end(), part.ids.begin(), part.ids.end());
    all.counts.insert(all.counts.end(), part.counts.begin(), part.counts.end());
    all.distinct += part.distinct;
  }
  return all;
}

}  // namespace nextword::vectors
