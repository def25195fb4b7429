#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "text/word_id.h"

namespace nextword::vectors {

// In place of a row: a word that has no vector, and the end of a line.
inline constexpr WordId kNoRow = -1, kLineEnd = -2;

// A stretch of text as training sees it. `rows[begin:end]` is the stretch itself; around it is as
// much of its first and last lines as a window can reach, and then kLineEnd on either side.
struct Passage {
  std::vector<WordId> rows;
  Index begin = 0, end = 0;
};

// Turns a corpus's ids into rows, leaving out the words that have none and, at random, the
// frequent ones (Mikolov et al. 2013, section 2.3). A token's fate depends only on the key and its
// position, so a text can be cut anywhere, and no window is lost at the cut.
class Subsampler {
 public:
  // `rows` has an entry for each id, and `counts` one for each row. A `sample` of 0 keeps all.
  Subsampler(std::span<const WordId> rows, std::span<const Index> counts, double sample);

  void read(std::span<const WordId> ids, Index begin, Index end, Index window, std::uint64_t key,
            Passage& passage) const;

 private:
  struct Entry {
    WordId row;
    std::uint32_t chance;  // out of 2^31
  };

  Buffer<Entry> entries_;
};

}  // namespace nextword::vectors
