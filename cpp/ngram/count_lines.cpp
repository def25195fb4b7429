#include "ngram/count_lines.h"

#include "base/errors.h"
#include "base/parallel.h"
#include "text/ids.h"

namespace nextword::ngram {

std::string count_lines(const text::Vocabulary& vocabulary, std::span<const WordId> ids,
                        std::span<const Count> counts, int threads) {
  constexpr Index kLines = 1 << 12;
  const Index size = std::ssize(counts), n = std::ssize(ids) / std::max<Index>(size, 1);
  require(std::ssize(ids) == size * n, ids.size(), " ids do not make ", size, " n-grams");
  text::check_ids(ids, vocabulary.size());
  std::vector<std::string> parts(ceil_div(size, kLines));
  parallel_tasks(std::ssize(parts), threads, [&](Index part, int) {
    std::string lines;
    for (Index i = part * kLines; i < std::min(size, (part + 1) * kLines); ++i) {
      for (Index k = 0; k < n; ++k) {
        const WordId word = ids[i * n + k];
        const bool opens = word == kBoundary && k + 1 < n;
        lines += opens ? text::Vocabulary::kStartWord : vocabulary[word];
        lines += k + 1 < n ? ' ' : '\t';
      }
      lines += std::to_string(counts[i]);
      lines += '\n';
    }
    parts[part] = std::move(lines);
  });
  std::string all;
  for (const std::string& part : parts) all += part;
  return all;
}

}  // namespace nextword::ngram
