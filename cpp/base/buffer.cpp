#include "base/buffer.h"

#include <sys/mman.h>

#include <cstdint>
#include <limits>
#include <new>

namespace nextword {
namespace {

constexpr Index kHugePage = Index{2} << 20;
constexpr std::align_val_t kAlignment{kCacheLine};

}  // namespace

void* allocate(Index count, std::size_t item_size) {
  const Index most = std::numeric_limits<Index>::max() / 2 / static_cast<Index>(item_size);
  if (count < 0 || count > most) throw std::bad_alloc();
  const Index bytes = count * static_cast<Index>(item_size);
  if (bytes < kHugePage) return ::operator new(bytes, kAlignment);

  // A huge page needs an address that is a multiple of its size: map one more, and trim.
  const Index size = round_up(bytes, kHugePage);
  void* mapped =
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const Index lead = -reinterpret_cast<std::uintptr_t>(mapped) % kHugePage;
  char* start = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(start + size, kHugePage - lead);
#ifdef MADV_HUGEPAGE
  madvise(start, size, MADV_HUGEPAGE);
#endif
  return start;
}

void deallocate(void* memory, std::size_t bytes) noexcept {
  if (static_cast<Index>(bytes) < kHugePage) {
    ::operator delete(memory, kAlignment);
  } else {
    munmap(memory, round_up(static_cast<Index>(bytes), kHugePage));
  }
}

}  // namespace nextword
