#include "ngram/windows.h"

#include <algorithm>
#include <bit>

#include "base/parallel.h"
#include "base/prefetch.h"
#include "text/ids.h"

namespace nextword::ngram {
namespace {

constexpr int kMostBitsPerId = 10, kLeastRepeats = 8;
constexpr Index kLeastStripe = 1 << 15, kBatch = 4096;

// A window's ids side by side, the last in the lowest bits.
using Key = std::uint64_t;

// Counts keys by open addressing. It has room for `most` and one more batch.
class Tally {
 public:
  struct [[gnu::packed]] Slot {
    Key key;
    Count tokens;
  };

  explicit Tally(Index most)
      : slots_(std::bit_ceil<Key>(most + most / 2 + 2 * kBatch), Slot{}),
        shift_(std::countl_zero<Key>(slots_.size() - 1)) {}

  Index size() const { return size_; }
  std::span<const Slot> slots() const { return slots_; }

  void add(const Key* keys, Index count) {
    Slot* const slots = slots_.data();
    const Index last = slots_.size() - 1;
    const auto home = [&, shift = shift_](Index i) {
      return keys[i] * 0x9e3779b97f4a7c15 >> shift;
    };
    Index added = 0;
    pipeline(
        0, count, [&](Index i) { prefetch(slots + home(i)); },
        [&](Index i) {
          Index at = home(i);
          while (slots[at].key != keys[i] && slots[at].tokens != 0) at = (at + 1) & last;
          slots[at].key = keys[i];
          added += slots[at].tokens++ == 0;
        });
    size_ += added;
  }

 private:
  Buffer<Slot> slots_;
  int shift_;
  Index size_ = 0;
};

// Nothing, as soon as the stripe has too many different windows. Their ids never outnumber its own.
std::optional<Tally> tally(std::span<const WordId> ids, Range stripe, int bits, int order,
                           Progress& progress) {
  const Index most = stripe.size() / std::max(kLeastRepeats, order);
  const Key mask = ~Key{0} >> (64 - bits * order);
  Key history = kBoundary;
  const auto next_key = [&](Index i) {
    const Key key = history << bits | static_cast<Key>(ids[i]);
    history = ids[i] == kBoundary ? kBoundary : key;
    return key & mask;
  };
  for (Index i = std::max<Index>(stripe.begin - order, 0); i < stripe.begin; ++i) next_key(i);

  Tally windows(most);
  for (Index begin = stripe.begin; begin < stripe.end; begin += kBatch) {
    const Index count = std::min(kBatch, stripe.end - begin);
    Key keys[kBatch];
    for (Index i = 0; i < count; ++i) keys[i] = next_key(begin + i);
    windows.add(keys, count);
    if (windows.size() > most) return std::nullopt;
    progress.advance(0);
  }
  return windows;
}

}  // namespace

std::optional<Windows> distinct_windows(std::span<const WordId> ids, Index vocabulary_size,
                                        int order, int threads, Progress& progress) {
  const int bits = std::bit_width<Key>(vocabulary_size - 1);
  if (bits > kMostBitsPerId || bits * order > 64) return std::nullopt;

  const Index size = std::ssize(ids);
  const Index stripes = std::clamp<Index>(size / kLeastStripe, 1, worker_count(threads));
  std::vector<std::optional<Tally>> tallies(stripes);
  parallel_tasks(stripes, threads, [&](Index s, int) {
    const Range stripe{size * s / stripes, size * (s + 1) / stripes};
    text::check_ids(ids.subspan(stripe.begin, stripe.size()), vocabulary_size);
    tallies[s] = tally(ids, stripe, bits, order, progress);
  });
  std::vector<Index> first{0};
  for (const std::optional<Tally>& stripe : tallies) {
    if (!stripe) return std::nullopt;
    first.push_back(first.back() + stripe->size());
  }

  Windows windows{Buffer<WordId>(first.back() * order), Buffer<Count>(first.back())};
  parallel_tasks(stripes, threads, [&](Index s, int) {
    Index window = first[s];
    for (const Tally::Slot slot : tallies[s]->slots()) {
      if (slot.tokens == 0) continue;
      windows.tokens[window++] = slot.tokens;
      for (int back = 0; back < order; ++back) {
        windows.ids[window * order - 1 - back] = (slot.key >> back * bits) % (1u << bits);
      }
    }
  });
  return windows;
}

}  // namespace nextword::ngram
