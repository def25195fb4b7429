// Arrays that are put aside for later: in memory while an allowance lasts, and then on disk.
#pragma once

#include <algorithm>
#include <mutex>
#include <optional>
#include <vector>

#include "base/buffer.h"
#include "base/temporary_file.h"

namespace nextword {

// What a job may use.
struct Workspace {
  Index memory;        // in bytes
  std::string folder;  // for temporary files
};

// The room that Stored arrays share, from any thread. Its one file is cut into blocks, and freed
// blocks are used again, so the file is only as large as the most that it held at once.
class Store {
 public:
  Store(Index allowance, std::string folder) : allowance_(allowance), folder_(std::move(folder)) {}

  // Takes memory from the allowance, if so much is left.
  bool claim(Index bytes);

  // Returns the blocks that now hold the bytes.
  std::vector<Index> write(std::span<const std::byte> bytes);
  void read(std::span<const Index> blocks, Index offset, std::span<std::byte> bytes) const;

  void release(Index claimed, std::span<const Index> blocks);

 private:
  std::mutex mutex_;
  Index allowance_;
  std::string folder_;
  std::optional<TemporaryFile> file_;
  Index blocks_ = 0;
  std::vector<Index> free_blocks_;
};

// An array in a Store, which must outlive it.
template <typename T>
class Stored {
 public:
  Stored() = default;
  Stored(Store& store, Buffer<T> values) : store_(&store), size_(values.size()) {
    if (store.claim(claimed_ = footprint(size_ * sizeof(T)))) {
      values_ = std::move(values);
    } else {
      claimed_ = 0;
      blocks_ = store.write(std::as_bytes(std::span(values)));
    }
  }
  Stored(Stored&& other) noexcept { swap(other); }
  Stored& operator=(Stored other) noexcept {
    swap(other);
    return *this;
  }
  ~Stored() {
    if (store_ != nullptr) store_->release(claimed_, blocks_);
  }

  Index size() const { return size_; }

  // Fills `values` with the items from `first` on.
  void read(Index first, std::span<T> values) const {
    if (blocks_.empty()) {
      std::copy_n(values_.data() + first, values.size(), values.data());
    } else {
      store_->read(blocks_, first * sizeof(T), std::as_writable_bytes(values));
    }
  }

  Buffer<T> copy() const {
    Buffer<T> values(size_);
    read(0, values);
    return values;
  }

  // Leaves this empty.
  Buffer<T> take() {
    Stored taken = std::move(*this);
    return taken.blocks_.empty() ? std::move(taken.values_) : taken.copy();
  }

 private:
  void swap(Stored& other) {
    std::swap(store_, other.store_);
    std::swap(size_, other.size_);
    std::swap(claimed_, other.claimed_);
    std::swap(values_, other.values_);
    std::swap(blocks_, other.blocks_);
  }

  Store* store_ = nullptr;
  Index size_ = 0, claimed_ = 0;
  Buffer<T> values_;           // if it is in memory
  std::vector<Index> blocks_;  // if it is not
};

}  // namespace nextword
