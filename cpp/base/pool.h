// Arrays that come and go with every training step.
#pragma once

#include <utility>

#include "base/index.h"

namespace nextword {

// Each thread keeps the blocks that it frees, by size, and hands them out again. After the first
// step the system is asked for nothing, and no page is faulted in twice.
void* take_block(Index count, Index item_size);
void return_block(void* block, Index bytes) noexcept;

// Gives the calling thread's spare blocks back to the system.
void release_blocks() noexcept;

// An owned, uninitialised array from the pool, aligned to a cache line.
template <typename T>
class Pooled {
 public:
  Pooled() = default;
  explicit Pooled(Index size) : data_(static_cast<T*>(take_block(size, sizeof(T)))), size_(size) {}
  Pooled(Pooled&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Pooled& operator=(Pooled other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Pooled() {
    if (data_ != nullptr) return_block(data_, size_ * sizeof(T));
  }

  explicit operator bool() const { return data_ != nullptr; }
  Index size() const { return size_; }
  T* data() const { return data_; }
  T& operator[](Index i) const { return data_[i]; }

 private:
  T* data_ = nullptr;
  Index size_ = 0;
};

}  // namespace nextword
