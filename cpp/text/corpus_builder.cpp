#include "text/corpus_builder.h"

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "text/ids.h"

namespace nextword::text {
namespace {

// About a millisecond's work: small enough to share out evenly and to notice Ctrl-C.
constexpr Index kChunkBytes = 256 << 10;

constexpr WordId kNoSpace = -1;

}  // namespace

CorpusBuilder::CorpusBuilder(bool verbatim, int threads, const Vocabulary* vocabulary,
                             bool keeps_ascii, Workspace workspace)
    : verbatim_(verbatim),
      separators_(verbatim ? kVerbatimSeparators : kPythonSeparators),
      vocabulary_(vocabulary),
      settles_ascii_(vocabulary != nullptr && keeps_ascii),
      workspace_(std::move(workspace)),
      store_(workspace_.memory / 4, workspace_.folder),
      workers_(worker_count(threads)) {}

inline WordId CorpusBuilder::add(Worker& worker, const StringTable::Key& key, Origin origin) const {
  if (settles_ascii_ && key.is_ascii() && !key.text.empty()) {
    if (const WordId id = vocabulary_->id(key); id > kBoundary) return kSettled - id;
  }
  const WordId token = worker.tokens[origin].insert(key);
  if (token == std::ssize(worker.counts[origin])) worker.counts[origin].push_back(0);
  ++worker.counts[origin][token];
  return 2 * token + origin;
}

void CorpusBuilder::add_lines(std::string_view text, Progress& progress) {
  require(!merged_, "text was added after its tokens were merged");
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::size_t size = std::min(text.find('\n', kChunkBytes), text.size() - 1) + 1;
    parts.push_back(text.substr(0, size));
    text.remove_prefix(size);
  }
  const Index first = std::ssize(chunks_);
  chunks_.resize(first + parts.size());
  parallel_tasks(std::ssize(parts), std::ssize(workers_), [&](Index task, int w) {
    const std::string_view part = parts[task];
    std::vector<WordId> ids;
    ids.reserve(part.size() / 4);
    split(
        part, separators_, [&](const auto& key) { ids.push_back(add(workers_[w], key, kCut)); },
        [&] { ids.push_back(kLineEnd); });
    if (part.back() != '\n' && (verbatim_ || part.back() != '\r')) ids.push_back(kLineEnd);
    chunks_[first + task] = {w, {store_, Buffer<WordId>(ids)}, {}};
    progress.advance(std::ssize(part));
  });
}

void CorpusBuilder::add_sentences(std::span<const Sentence> sentences,
                                  std::span<const std::string_view> strings, Progress& progress) {
  require(!merged_, "text was added after its tokens were merged");
  std::vector<Index> starts;
  Index bytes = kChunkBytes;
  for (Index s = 0; s < std::ssize(sentences); ++s) {
    if (bytes >= kChunkBytes) starts.push_back(s), bytes = 0;
    for (Index i = sentences[s].begin; i < sentences[s].end; ++i) bytes += strings[i].size() + 1;
  }
  const Index first = std::ssize(chunks_), tasks = std::ssize(starts);
  starts.push_back(std::ssize(sentences));
  chunks_.resize(first + tasks);
  parallel_tasks(tasks, std::ssize(workers_), [&](Index task, int w) {
    Worker& worker = workers_[w];
    std::vector<WordId> ids;
    for (Index s = starts[task]; s < starts[task + 1]; ++s) {
      const auto [begin, end, origin] = sentences[s];
      if (origin == kGiven) {
        for (Index i = begin; i < end; ++i) ids.push_back(add(worker, strings[i], kGiven));
      } else {
        split(
            strings[begin], separators_,
            [&](const auto& key) { ids.push_back(add(worker, key, kCut)); }, [] {});
      }
      ids.push_back(kLineEnd);
    }
    chunks_[first + task] = {w, {store_, Buffer<WordId>(ids)}, {}};
    progress.advance(starts[task + 1] - starts[task]);
  });
}

void CorpusBuilder::merge_tables() {
  if (std::exchange(merged_, true)) return;
  for (const Origin origin : {kCut, kGiven}) {
    distinct_[origin] = std::move(workers_[0].tokens[origin]);
    workers_[0].merged[origin].resize(distinct_[origin].size());
    std::iota(workers_[0].merged[origin].begin(), workers_[0].merged[origin].end(), 0);
    for (Worker& worker : std::span(workers_).subspan(1)) {
      const StringTable tokens = std::move(worker.tokens[origin]);
      for (Index token = 0; token < tokens.size(); ++token) {
        worker.merged[origin].push_back(distinct_[origin].insert(tokens[token]));
      }
    }
    expansions_[origin].resize(distinct_[origin].size());
  }
  words_.reserve(distinct_[kCut].size() + distinct_[kGiven].size());
}

const StringTable& CorpusBuilder::distinct_tokens(Origin origin) {
  merge_tables();
  return distinct_[origin];
}

void CorpusBuilder::rewrite(Origin origin, WordId token, std::span<const std::string_view> words) {
  Expansion& expansion = expansions_[origin].at(token);
  if (words.size() == 1) {
    expansion = {words_.add(words[0]), 1};
    return;
  }
  require(pieces_.size() + words.size() < 1u << 31,
          "the distinct tokens split into more than 2^31 pieces, which is the limit");
  expansion = {static_cast<WordId>(pieces_.size()), static_cast<WordId>(words.size())};
  for (const std::string_view word : words) pieces_.push_back(words_.add(word));
}

inline std::span<const WordId> CorpusBuilder::words_of(const Expansion& expansion) const {
  return {expansion.count == 1 ? &expansion.first : pieces_.data() + expansion.first,
          static_cast<std::size_t>(expansion.count)};
}

// Replaces a chunk's tokens by words, and its line ends by sentence ends.
void CorpusBuilder::expand(Chunk& chunk, WordId space) {
  const std::vector<Expansion>& expansions = workers_[chunk.worker].expansions;
  std::vector<WordId> ids;
  ids.reserve(chunk.ids.size());
  std::vector<Index> line_ends;
  Index line = 0;
  for (const WordId token : chunk.ids.take()) {
    if (token <= kSettled) {
      ids.push_back(token);
    } else if (token == kLineEnd) {
      if (std::ssize(ids) > line || verbatim_) {
        chunk.strays += close_sentence(ids, line);
        ++chunk.sentences;
      }
      line_ends.push_back(line = std::ssize(ids));
    } else if (expansions[token].count == 1 && space == kNoSpace) [[likely]] {
      ids.push_back(expansions[token].first);
    } else if (const auto words = words_of(expansions[token]); !words.empty()) {
      if (space != kNoSpace && token % 2 == kCut && std::ssize(ids) > line &&
          ids.back() != Vocabulary::kStartMarker && words.front() != kBoundary) {
        ids.push_back(space);
        ++chunk.spaces;
      }
      ids.insert(ids.end(), words.begin(), words.end());
    }
  }
  chunk.ids = {store_, Buffer<WordId>(ids)};
  chunk.line_ends = {store_, Buffer<Index>(line_ends)};
}

Buffer<Index> CorpusBuilder::count_words(WordId space) const {
  Buffer<Index> counts(words_.size(), 0);
  for (const Worker& worker : workers_) {
    for (const Origin origin : {kCut, kGiven}) {
      for (Index token = 0; token < std::ssize(worker.counts[origin]); ++token) {
        for (const WordId word : words_of(worker.expansions[2 * token + origin])) {
          if (word >= 0 && word != kBoundary) counts[word] += worker.counts[origin][token];
        }
      }
    }
  }
  for (const Chunk& chunk : chunks_) {
    counts[kUnknown] += chunk.strays;
    counts[kBoundary] += chunk.sentences;
    if (space != kNoSpace) counts[space] += chunk.spaces;
  }
  return counts;
}

// Gives the text its vocabulary and counts, and returns the id there of each of words_.
Buffer<WordId> CorpusBuilder::rank_by_frequency(WordId space, EncodedText& text) const {
  const Buffer<Index> counts = count_words(space);
  std::vector<WordId> order = words_.by_frequency(counts);
  std::erase_if(order, [&](WordId word) { return counts[word] == 0; });
  order.insert(order.begin(), {kUnknown, kBoundary});
  text.vocabulary = words_.subset(order);
  text.counts = Buffer<Index>(std::ssize(order));
  Buffer<WordId> rank(words_.size());
  for (WordId id = 0; id < std::ssize(order); ++id) {
    rank[order[id]] = id;
    text.counts[id] = counts[order[id]];
  }
  return rank;
}

EncodedText CorpusBuilder::finish(std::optional<std::string_view> space_word, Progress& progress) {
  require(!std::exchange(finished_, true), "the corpus was already built");
  merge_tables();
  for (const Origin origin : {kCut, kGiven}) {
    for (WordId token = 0; token < distinct_[origin].size(); ++token) {
      Expansion& expansion = expansions_[origin][token];
      if (expansion.count < 0) expansion = {words_.add(distinct_[origin][token]), 1};
    }
  }
  const int threads = static_cast<int>(workers_.size());
  const Index chunk_count = std::ssize(chunks_);
  parallel_tasks(threads, chunk_count > 1 ? threads : 1, [&](Index w, int) {
    Worker& worker = workers_[w];
    worker.expansions.resize(2 *
                             std::max(worker.merged[kCut].size(), worker.merged[kGiven].size()));
    for (const Origin origin : {kCut, kGiven}) {
      for (Index token = 0; token < std::ssize(worker.merged[origin]); ++token) {
        worker.expansions[2 * token + origin] = expansions_[origin][worker.merged[origin][token]];
      }
    }
  });
  const WordId space = space_word ? words_.add(*space_word) : kNoSpace;
  parallel_tasks(chunk_count, threads, [&](Index c, int) {
    expand(chunks_[c], space);
    progress.advance(0);
  });

  EncodedText text;
  const Buffer<WordId> rank = vocabulary_ != nullptr ? vocabulary_->ids_of(words_, threads)
                                                     : rank_by_frequency(space, text);

  std::vector<Index> first_id{0}, first_line{0};
  for (const Chunk& chunk : chunks_) {
    first_id.push_back(first_id.back() + chunk.ids.size());
    first_line.push_back(first_line.back() + chunk.line_ends.size());
  }
  text.ids = text_buffer<WordId>(first_id.back(), workspace_);
  text.offsets = text_buffer<Index>(first_line.back() + 1, workspace_);
  text.offsets[0] = 0;
  parallel_tasks(chunk_count, threads, [&](Index c, int) {
    std::ranges::transform(chunks_[c].ids.take(), text.ids.data() + first_id[c], [&](WordId word) {
      return word <= kSettled ? kSettled - word : rank[word];
    });
    std::ranges::transform(chunks_[c].line_ends.take(), text.offsets.data() + first_line[c] + 1,
                           [&](Index end) { return first_id[c] + end; });
    progress.advance(0);
  });
  return text;
}

}  // namespace nextword::text
