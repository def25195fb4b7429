#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <system_error>

#include "base/index.h"

namespace nextword {

// Python sees an OSError that names the folder.
struct TemporaryFileError : std::system_error {
  TemporaryFileError(int number, std::string where)
      : system_error(number, std::generic_category()), folder(std::move(where)) {}

  std::string folder;
};

// A file that has no name, so nothing of it is left however the process ends.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string folder);
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile();

  // Threads may read and write at once.
  void write(Index offset, std::span<const std::byte> bytes) const;
  void read(Index offset, std::span<std::byte> bytes) const;

  // Memory that outlives this object, for munmap() to free. Its room on the disk is taken now,
  // since a later lack of it could only be a signal.
  void* map(Index size) const;

 private:
  std::string folder_;
  int descriptor_;
};

}  // namespace nextword
