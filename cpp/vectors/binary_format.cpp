#include "vectors/binary_format.h"

#include <algorithm>
#include <cstring>

#include "base/errors.h"

namespace nextword::vectors {

ParsedRecords parse_records(std::string_view data, Index dim, Index limit) {
  require(dim >= 1 && dim < Index{1} << 32, "dim is ", dim, "; it must be positive and below 2^32");
  const std::size_t size = dim * sizeof(float);
  ParsedRecords records;
  while (std::ssize(records.words) < limit) {
    const std::size_t start = data.find_first_not_of('\n', records.bytes);
    const std::size_t space = data.find(' ', start);
    if (space == data.npos || data.size() - space - 1 < size) break;
    records.words.push_back(data.substr(start, space - start));
    records.bytes = static_cast<Index>(space + 1 + size);
  }
  records.values = Buffer<float>(std::ssize(records.words) * dim);
  for (float* row = records.values.data(); const std::string_view word : records.words) {
    std::memcpy(row, word.data() + word.size() + 1, size);
    row += dim;
  }
  return records;
}

}  // namespace nextword::vectors
