#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "base/index.h"

namespace nextword {

inline constexpr Index kCacheLine = 64;

// Memory aligned to a cache line. Large blocks come straight from the system, on huge pages where
// it has them (random access to a big table otherwise misses the TLB every time), and go
// straight back.
void* allocate(Index count, std::size_t item_size);
void deallocate(void* memory, std::size_t bytes) noexcept;

// The memory that a block of so many bytes takes.
Index footprint(Index bytes);

// While one that is wanted lives, the large blocks that its thread allocates are temporary files in
// `folder`, mapped. The system pages them out at need, which suits arrays that are used in order.
class OnDisk {
 public:
  OnDisk(bool wanted, const std::string& folder);
  OnDisk(const OnDisk&) = delete;
  ~OnDisk();

 private:
  const std::string* outer_;
};

// An owned array that starts uninitialised, so that the threads that fill it touch it first.
template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(Index size) : data_(static_cast<T*>(allocate(size, sizeof(T)))), size_(size) {}
  Buffer(Index size, const T& value) : Buffer(size) {
    std::uninitialized_fill_n(data_, size, value);
  }
  explicit Buffer(std::span<const T> values) : Buffer(std::ssize(values)) {
    std::uninitialized_copy_n(values.data(), size_, data_);
  }
  Buffer(Buffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Buffer() { deallocate(data_, size_ * sizeof(T)); }

  Index size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](Index i) { return data_[i]; }
  const T& operator[](Index i) const { return data_[i]; }

 private:
  T* data_ = nullptr;
  Index size_ = 0;
};

}  // namespace nextword
