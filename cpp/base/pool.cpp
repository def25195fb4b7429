#include "base/pool.h"

#include <algorithm>
#include <array>
#include <bit>
#include <new>

#include "base/buffer.h"

namespace nextword {
namespace {

constexpr Index kMostSpareBytes = Index{512} << 20;
constexpr Index kLargestBlock = Index{1} << 48;

// AddressSanitizer sees an overrun or a late use only of a block that is exact and really freed.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kReuse = false;
#else
constexpr bool kReuse = true;
#endif

// Sizes are rounded up to four a power of two, so that arrays of nearly one size share blocks.
struct SizeClass {
  explicit SizeClass(Index wanted) {
    const auto last = static_cast<std::uint64_t>(std::max<Index>(wanted, 256) - 1);
    const int shift = static_cast<int>(std::bit_width(last)) - 3;
    bytes = static_cast<Index>((last >> shift) + 1) << shift;
    index = 4 * shift + static_cast<int>(last >> shift) - 4;
  }
  Index bytes;
  int index;
};

class Pool {
 public:
  ~Pool() { release(); }

  void* take(SizeClass size) {
    Spare* spare = spares_[size.index];
    if (spare == nullptr) return allocate(size.bytes, 1);
    spares_[size.index] = spare->next;
    spare_bytes_ -= size.bytes;
    return spare;
  }

  void give(void* block, SizeClass size) {
    if (size.bytes > kMostSpareBytes) return deallocate(block, size.bytes);
    if (spare_bytes_ + size.bytes > kMostSpareBytes) release();
    spares_[size.index] = new (block) Spare{spares_[size.index], size.bytes};
    spare_bytes_ += size.bytes;
  }

  void release() {
    for (Spare*& list : spares_) {
      while (Spare* spare = list) {
        list = spare->next;
        deallocate(spare, spare->bytes);
      }
    }
    spare_bytes_ = 0;
  }

 private:
  struct Spare {
    Spare* next;
    Index bytes;
  };

  std::array<Spare*, 4 * 48> spares_{};
  Index spare_bytes_ = 0;
};

thread_local Pool pool;

}  // namespace

void* take_block(Index count, Index item_size) {
  if (count < 0 || count > kLargestBlock / item_size) throw std::bad_alloc();
  return kReuse ? pool.take(SizeClass(count * item_size)) : allocate(count * item_size, 1);
}

void return_block(void* block, Index bytes) noexcept {
  kReuse ? pool.give(block, SizeClass(bytes)) : deallocate(block, bytes);
}

void release_blocks() noexcept { pool.release(); }

}  // namespace nextword
