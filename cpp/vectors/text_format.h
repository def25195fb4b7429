// The lines of a word2vec or GloVe text file: a word, and then its numbers.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace nextword::vectors {

struct ParsedLines {
  std::vector<std::string_view> words;
  Buffer<float> values;
};

// Parses up to `limit` lines that are not blank. The last `dim` fields of a line are its numbers,
// so a word may hold spaces. Messages count lines from `first_line`.
ParsedLines parse_lines(std::string_view text, Index dim, Index limit, Index first_line);

// Each number has the fewest digits that read back as the same float.
std::string format_lines(std::span<const std::string_view> words, std::span<const float> values,
                         Index dim);

}  // namespace nextword::vectors
