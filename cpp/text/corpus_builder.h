// From text to word ids, in three stages:
//  1. add_*: workers split the text and number its tokens, each in tables of its own.
//  2. distinct_tokens and rewrite: the caller, who knows Unicode, says which words each distinct
//     token stands for.
//  3. finish: workers replace tokens by words, numbered by falling frequency.
//
// Text for a trained model is numbered by that model's vocabulary instead. Most of its tokens can
// then get their ids in stage 1, which spares them the serial work on distinct tokens.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "base/store.h"
#include "text/split.h"
#include "text/vocabulary.h"

namespace nextword::text {

struct EncodedText {
  Vocabulary vocabulary;  // unused, as the counts are, if the builder was given one
  Buffer<Index> counts;   // of each word in `ids`
  Buffer<WordId> ids;     // each sentence's words, then kBoundary
  Buffer<Index> offsets;  // line i is ids[offsets[i]:offsets[i + 1]]; a blank line is empty
};

class CorpusBuilder {
 public:
  // Whether a token was cut from a string, or given by the user as a token.
  enum Origin { kCut = 0, kGiven = 1 };

  // strings[begin:end] are a sentence's tokens; or, if it is to be cut, its one string.
  struct Sentence {
    Index begin, end;
    Origin origin;
  };

  // `vocabulary`, if given, must outlive this. `keeps_ascii` promises that no token of ASCII will
  // be rewritten. The ids go to disk where they would take much of the workspace's memory.
  CorpusBuilder(bool verbatim, int threads, const Vocabulary* vocabulary, bool keeps_ascii,
                Workspace workspace);

  // Whole lines; the last needs no line end.
  void add_lines(std::string_view text, Progress& progress);
  void add_sentences(std::span<const Sentence> sentences, std::span<const std::string_view> strings,
                     Progress& progress);

  // Ends stage 1.
  const StringTable& distinct_tokens(Origin origin);

  // A token that is not rewritten is one word, spelt the same.
  void rewrite(Origin origin, WordId token, std::span<const std::string_view> words);

  // `space` is a word to put between tokens that were cut from a string.
  EncodedText finish(std::optional<std::string_view> space, Progress& progress);

 private:
  // In stage 1, a token is 2 * (its number in the worker's table) + its origin.
  static constexpr WordId kLineEnd = -1;

  // Or, in any stage, it is this minus its id in the given vocabulary.
  static constexpr WordId kSettled = -3;

  // A run of whole lines.
  struct Chunk {
    int worker = 0;
    Stored<WordId> ids;
    Stored<Index> line_ends;  // these from stage 3 on
    Index strays = 0, spaces = 0, sentences = 0;
  };

  // The words that a token stands for: pieces_[first:first + count], or just `first` if count is 1.
  struct Expansion {
    WordId first = 0;
    WordId count = -1;
  };

  struct alignas(kCacheLine) Worker {
    StringTable tokens[2];
    std::vector<Index> counts[2];
    std::vector<WordId> merged[2];  // each token's number in distinct_
    std::vector<Expansion> expansions;
  };

  WordId add(Worker& worker, const StringTable::Key& key, Origin origin) const;
  Buffer<WordId> rank_by_frequency(WordId space, EncodedText& text) const;
  void merge_tables();
  void expand(Chunk& chunk, WordId space);
  std::span<const WordId> words_of(const Expansion& expansion) const;
  Buffer<Index> count_words(WordId space) const;

  bool verbatim_;
  Separators separators_;
  const Vocabulary* vocabulary_;
  bool settles_ascii_;
  Workspace workspace_;
  Store store_;
  std::vector<Worker> workers_;
  std::vector<Chunk> chunks_;

  bool merged_ = false, finished_ = false;
  StringTable distinct_[2];
  std::vector<Expansion> expansions_[2];
  std::vector<WordId> pieces_;
  Vocabulary words_;  // in order of arrival
};

}  // namespace nextword::text
