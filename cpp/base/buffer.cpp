#include "base/buffer.h"

#include <sys/mman.h>

#include <cstdint>
#include <limits>
#include <new>

#include "base/temporary_file.h"

namespace nextword {
namespace {

constexpr Index kHugePage = Index{2} << 20;
constexpr std::align_val_t kAlignment{kCacheLine};

thread_local const std::string* disk_folder = nullptr;

}  // namespace

OnDisk::OnDisk(bool wanted, const std::string& folder) : outer_(disk_folder) {
  if (wanted) disk_folder = &folder;
}

OnDisk::~OnDisk() { disk_folder = outer_; }

Index footprint(Index bytes) { return bytes < kHugePage ? bytes : round_up(bytes, kHugePage); }

void* allocate(Index count, std::size_t item_size) {
  const Index most = std::numeric_limits<Index>::max() / 2 / static_cast<Index>(item_size);
  if (count < 0 || count > most) throw std::bad_alloc();
  const Index bytes = count * static_cast<Index>(item_size);
  if (bytes < kHugePage) return ::operator new(bytes, kAlignment);

  const Index size = footprint(bytes);
  if (disk_folder != nullptr) return TemporaryFile(*disk_folder).map(size);

  // A huge page needs an address that is a multiple of its size: map one more, and trim.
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
    munmap(memory, footprint(static_cast<Index>(bytes)));
  }
}

}  // namespace nextword
