#include "base/temporary_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <new>

namespace nextword {
namespace {

// Repeats pread() or pwrite() until all the bytes have gone across. Returns 0, or the error.
template <typename Transfer, typename Byte>
int transfer_all(Transfer transfer, int descriptor, Index offset, std::span<Byte> bytes) {
  while (!bytes.empty()) {
    const Index done = transfer(descriptor, bytes.data(), bytes.size(), offset);
    if (done == 0) return EIO;
    if (done < 0 && errno != EINTR) return errno;
    if (done > 0) offset += done, bytes = bytes.subspan(done);
  }
  return 0;
}

int reserve(int descriptor, Index size) {
#ifdef __APPLE__
  fstore_t room{F_ALLOCATEALL, F_PEOFPOSMODE, 0, size, 0};
  return fcntl(descriptor, F_PREALLOCATE, &room) < 0 || ftruncate(descriptor, size) < 0 ? errno : 0;
#else
  int error;
  while ((error = posix_fallocate(descriptor, 0, size)) == EINTR) continue;
  return error;
#endif
}

}  // namespace

TemporaryFile::TemporaryFile(std::string folder) : folder_(std::move(folder)) {
  std::string path = folder_ + "/nextword-XXXXXX";
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) throw TemporaryFileError(errno, folder_);
  unlink(path.c_str());
}

TemporaryFile::~TemporaryFile() { close(descriptor_); }

void TemporaryFile::write(Index offset, std::span<const std::byte> bytes) const {
  if (const int error = transfer_all(pwrite, descriptor_, offset, bytes)) {
    throw TemporaryFileError(error, folder_);
  }
}

void TemporaryFile::read(Index offset, std::span<std::byte> bytes) const {
  if (const int error = transfer_all(pread, descriptor_, offset, bytes)) {
    throw TemporaryFileError(error, folder_);
  }
}

void* TemporaryFile::map(Index size) const {
  if (const int error = reserve(descriptor_, size)) throw TemporaryFileError(error, folder_);
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  madvise(memory, size, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace nextword
