#include "base/store.h"

namespace nextword {
namespace {

constexpr Index kBlockBytes = 256 << 10;

// Calls transfer(place in the file, bytes) for each piece of `bytes` that lies in one block.
template <typename Byte, typename Transfer>
void by_blocks(std::span<const Index> blocks, Index offset, std::span<Byte> bytes,
               const Transfer& transfer) {
  while (!bytes.empty()) {
    const Index within = offset % kBlockBytes;
    const Index size = std::min<Index>(kBlockBytes - within, bytes.size());
    transfer(blocks[offset / kBlockBytes] * kBlockBytes + within, bytes.first(size));
    offset += size, bytes = bytes.subspan(size);
  }
}

}  // namespace

bool Store::claim(Index bytes) {
  const std::scoped_lock lock(mutex_);
  if (bytes > allowance_) return false;
  allowance_ -= bytes;
  return true;
}

std::vector<Index> Store::write(std::span<const std::byte> bytes) {
  std::vector<Index> blocks(ceil_div(std::ssize(bytes), kBlockBytes));
  {
    const std::scoped_lock lock(mutex_);
    if (!file_) file_.emplace(folder_);
    for (Index& block : blocks) {
      if (free_blocks_.empty()) free_blocks_.push_back(blocks_++);
      block = free_blocks_.back();
      free_blocks_.pop_back();
    }
  }
  by_blocks(blocks, 0, bytes, [&](Index place, auto piece) { file_->write(place, piece); });
  return blocks;
}

void Store::read(std::span<const Index> blocks, Index offset, std::span<std::byte> bytes) const {
  by_blocks(blocks, offset, bytes, [&](Index place, auto piece) { file_->read(place, piece); });
}

// In reverse, so that blocks that lay in a row are given out in a row again.
void Store::release(Index claimed, std::span<const Index> blocks) {
  const std::scoped_lock lock(mutex_);
  allowance_ += claimed;
  free_blocks_.insert(free_blocks_.end(), blocks.rbegin(), blocks.rend());
}

}  // namespace nextword
