// The records of a word2vec binary file: a word, a space, and its little-endian floats.
#pragma once

#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace nextword::vectors {

struct ParsedRecords {
  std::vector<std::string_view> words;
  Buffer<float> values;
  Index bytes = 0;  // how many the records took
};

// Parses up to `limit` whole records. Some writers put a line feed between them, and some do not.
ParsedRecords parse_records(std::string_view data, Index dim, Index limit);

}  // namespace nextword::vectors
