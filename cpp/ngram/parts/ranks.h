#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "base/index.h"

namespace nextword::ngram {

// The processes that build one model. All must make the same calls, from their first thread.
struct Ranks {
  // The rank that is so many places further round the ring.
  int further(int places) const { return (rank + places + size) % size; }

  // Sends to further(places), and receives from further(-places).
  template <typename T>
  void pass(int places, std::span<const T> sent, std::span<T> received) const {
    pass_bytes(places, std::as_bytes(sent), std::as_writable_bytes(received));
  }

  int rank, size;
  int receivers;  // the first so many get the finished model

  // Replaces each number with its sum over the ranks.
  std::function<void(std::span<Index>)> add_up;

  std::function<void(int, std::span<const std::byte>, std::span<std::byte>)> pass_bytes;
};

}  // namespace nextword::ngram
