// Deal a row into 2k piles or more. The k-th largest of the piles' maxima is a floor that at least
// k elements reach, and seldom more than 1.4 k. So two passes at vector speed leave little to sort.
#include "kernels/top_k.h"

#include <limits>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/pool.h"
#include "kernels/lanes.h"

namespace nextword::kernels {
namespace {

template <typename T>
class Selector {
  // Integers in the order of the numbers that they stand for.
  using Key = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  using Keys = Vector<Key>;
  static constexpr Key kLowest = std::numeric_limits<Key>::min();
  static constexpr Key kHighest = std::numeric_limits<Key>::max();
  static constexpr Index kWidth = kLanes<T>, kMostToCount = 8 * kWidth;

 public:
  Selector(Index size, Index k)
      : size_(size),
        k_(k),
        piles_(round_up(2 * k, kWidth)),
        most_(size < 2 * piles_ ? size : std::max(piles_, k * (ceil_div(size, piles_) + 1))),
        keys_(most_ + kWidth),
        places_(3 * most_ + 1),
        order_(places_.data() + most_) {}

  void select(const T* row, Matrix<T> values, Matrix<std::int64_t> columns) {
    sort(size_ < 2 * piles_ ? take_all(row) : take_from(row, find_floor(row)));
    for (Index i = 0; i < k_; ++i) values(0, i) = row[columns(0, i) = places_[order_[i]]];
  }

 private:
  static Keys keys_of(const T* x, int count) {
    constexpr Key kInfinity = std::bit_cast<Key>(std::numeric_limits<T>::infinity());
    const Keys bits = std::bit_cast<Keys>(load(x, count)), magnitude = bits & kHighest;
    const Keys keys = magnitude > kInfinity ? broadcast(kHighest) : bits < 0 ? -magnitude : bits;
    return count == kWidth ? keys : keep_first(keys, count, kLowest);
  }

  Key find_floor(const T* row) {
    Key* const maxima = keys_.data();
    for (Index j = 0; j < piles_; j += kWidth) store(maxima + j, keys_of(row + j, kWidth));
    Index at = piles_;
    // Four rounds at a time, so that a pile's maximum does not wait on its own store.
    for (; at + 4 * piles_ <= size_; at += 4 * piles_) {
      for (Index j = 0; j < piles_; j += kWidth) {
        const auto round = [&](Index i) { return keys_of(row + at + i * piles_ + j, kWidth); };
        const Keys top = maximum(maximum(round(0), round(1)), maximum(round(2), round(3)));
        store(maxima + j, maximum(top, load(maxima + j)));
      }
    }
    for (; at < size_; at += piles_) {
      for_lanes<T>(std::min(piles_, size_ - at), [=](Index j, int n) {
        store(maxima + j, maximum(keys_of(row + at + j, n), load(maxima + j)));
      });
    }
    return kth_largest(piles_);
  }

  // Of the first `count` keys, which fill whole vectors.
  Key kth_largest(Index count) {
    const Key* const keys = keys_.data();
    if (count > kMostToCount) {
      sort_by_digits(count);
      return keys[order_[k_ - 1]];
    }
    Keys least = broadcast(kHighest);
    for (Index j = 0; j < count; j += kWidth) {
      const Keys own = load(keys + j);
      Keys above{}, more{};  // two, to hide the addition's latency
      for (Index i = 0; i < count; i += 2) {
        above = keys[i] > own ? above + 1 : above;
        more = keys[i + 1] > own ? more + 1 : more;
      }
      least = above + more < static_cast<Key>(k_) ? minimum(least, own) : least;
    }
    return reduce(least, [](Keys a, Keys b) { return minimum(a, b); });
  }

  Index take_all(const T* row) {
    for_lanes<T>(size_, [&](Index j, int n) { store(&keys_[j], keys_of(row + j, n)); });
    std::iota(places_.data(), places_.data() + size_, 0);
    return size_;
  }

  // Once k elements that reach the floor are taken, one that only equals it would lose the tie.
  Index take_from(const T* row, Key floor) {
    Index count = 0;
    Keys bar = broadcast<Key>(floor - 1);
    Key* const keys = keys_.data();
    Index* const places = places_.data();
    for_lanes<T>(size_, [&](Index j, int n) {
      const Keys next = keys_of(row + j, n);
      for (unsigned above = lanes_above(next, bar); above != 0; above &= above - 1) {
        const int lane = std::countr_zero(above);
        keys[count] = next[lane];
        places[count] = j + lane;
        count += count < k_ || next[lane] > floor;
        if (count == k_) bar = broadcast(floor);
      }
    });
    return count;
  }

  // Fills order_ with the positions of the first `count` keys: falling, and stable.
  void sort(Index count) {
    count <= kMostToCount ? sort_by_counting(count) : sort_by_digits(count);
  }

  // A key's rank is the number of keys that beat it. Quadratic, but it has no branch to mispredict.
  void sort_by_counting(Index count) {
    const Key* const keys = keys_.data();
    for_lanes<T>(count, [&](Index j, int n) {
      const Keys own = load(keys + j, n);
      Keys ranks{};
      for (Index i = 0; i < j; ++i) ranks = keys[i] >= own ? ranks + 1 : ranks;
      for (int i = 0; i < n; ++i) {
        const Keys bar = lane_numbers<T>() > i ? own - 1 : own;
        ranks = keys[j + i] > bar ? ranks + 1 : ranks;
      }
      for (Index i = j + n; i < count; ++i) ranks = keys[i] > own ? ranks + 1 : ranks;
      for (int i = 0; i < n; ++i) order_[ranks[i]] = j + i;
    });
  }

  // A radix sort on the leading bytes of the keys' range, which leaves few neighbours to compare.
  void sort_by_digits(Index count) {
    using Distance = std::make_unsigned_t<Key>;
    const Key* const keys = keys_.data();
    Key low = kHighest, high = kLowest;
    for (Index i = 0; i < count; ++i) low = std::min(low, keys[i]), high = std::max(high, keys[i]);
    const int digits = count <= 1 << 9 ? 2 : count <= 1 << 16 ? 3 : 4;
    const int bits = static_cast<int>(std::bit_width(Distance(high) - Distance(low)));
    const int dropped = std::max(bits - 8 * digits, 0);
    const auto prefix = [=](Index i) { return (Distance(high) - Distance(keys[i])) >> dropped; };

    Index *from = order_ + digits % 2 * count, *to = order_ + (1 - digits % 2) * count;
    std::iota(from, from + count, 0);
    for (int shift = 0; shift < 8 * digits; shift += 8, std::swap(from, to)) {
      Index starts[256] = {};
      for (Index i = 0; i < count; ++i) ++starts[prefix(i) >> shift & 255];
      std::exclusive_scan(starts, starts + 256, starts, Index{0});
      for (Index i = 0; i < count; ++i) to[starts[prefix(from[i]) >> shift & 255]++] = from[i];
    }
    const auto before = [=](Index a, Index b) {
      return keys[a] != keys[b] ? keys[a] > keys[b] : a < b;
    };
    for (Index begin = 0, end; dropped > 0 && begin < k_; begin = end) {
      for (end = begin + 1; end < count && prefix(from[end]) == prefix(from[begin]);) ++end;
      if (end - begin > 1) std::sort(from + begin, from + end, before);
    }
  }

  // Only k - 1 piles can hold keys above the floor, so there are at most `most_` candidates.
  const Index size_, k_, piles_, most_;
  const Pooled<Key> keys_;
  const Pooled<Index> places_;  // the candidates' columns, and then room for order_
  Index* const order_;
};

}  // namespace

template <typename T>
void top_k(Input<T> x, Matrix<T> values, Matrix<std::int64_t> columns, int threads) {
  const Index k = values.cols;
  require(k <= x.cols, "k is ", k, ", but there are only ", x.cols, " elements");
  if (k == 0) return;
  parallel_for(x.rows, top_k_grain(x.cols, k), threads, [&](Index begin, Index end) {
    Selector<T> selector(x.cols, k);
    for (Index i = begin; i < end; ++i) {
      selector.select(x.row(i), values.row_range(i, 1), columns.row_range(i, 1));
    }
  });
}

template void top_k(Input<float>, Matrix<float>, Matrix<std::int64_t>, int);
template void top_k(Input<double>, Matrix<double>, Matrix<std::int64_t>, int);

}  // namespace nextword::kernels
