#pragma once

#include <array>

#include "ngram/search.h"

namespace nextword::ngram {

// Searches in one level that run side by side. Each round prefetches what the next will read.
class SearchBatch {
 public:
  static constexpr int kCapacity = 256;

  // Adds a search if it is `wanted`, without a branch. `tag` identifies it to the caller.
  void add(const Level& level, const Search& search, int tag, bool wanted = true) {
    searches_[size_] = search;
    tags_[size_] = tag;
    size_ += wanted;
    if (wanted) search.prefetch(level);
  }

  // Empties the batch. Calls on_look(tag, search) after each look; search.found() holds in at most
  // one call for each, its last.
  template <typename OnLook>
  void run(const Level& level, const OnLook& on_look) {
    while (size_ > 0) {
      const int size = std::exchange(size_, 0);
      for (int i = 0; i < size; ++i) {
        Search search = searches_[i];
        const bool settled = search.look(level);
        on_look(tags_[i], search);
        searches_[size_] = search;
        tags_[size_] = tags_[i];
        size_ += !settled;
      }
      for (int i = 0; i < size_; ++i) searches_[i].prefetch(level);
    }
  }

 private:
  int size_ = 0;
  std::array<Search, kCapacity + 1> searches_;
  std::array<int, kCapacity + 1> tags_;
};

}  // namespace nextword::ngram
