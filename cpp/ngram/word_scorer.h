// Scoring as KenLM does it: words in, logarithms to base 10 out.
#pragma once

#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "ngram/state.h"
#include "text/vocabulary.h"

namespace nextword::ngram {

struct WordScore {
  double log10_prob;
  int length;  // of the longest n-gram that matched
  bool unknown;
};

// Here `<s>` and `</s>` are two words: `<s>` can be scored, and no context follows `</s>`.
// Sentences are split at ASCII white space. One thread at a time may use it.
class WordScorer {
 public:
  // `start_log_prob` is that of the 1-gram `<s>`.
  WordScorer(const Trie& trie, const text::Vocabulary& vocabulary, float start_log_prob);

  const State& start() const { return start_; }
  bool knows(std::string_view word) const { return id(word) != kUnknown; }

  // Sets `after`, which may be `before`.
  WordScore score(const State& before, std::string_view word, State& after) const;

  // `starts` puts `<s>` before the sentence, and `ends` scores `</s>` after it.
  double total(std::string_view sentence, bool starts, bool ends);
  void each(std::string_view sentence, bool starts, bool ends, FunctionRef<void(WordScore)> visit);

 private:
  WordId id(const text::StringTable::Key& word) const;
  WordScore score(const State& before, WordId word, State& after) const;
  bool encode(std::string_view sentence, bool ends);
  void walk(std::span<const WordId> ids, bool starts, FunctionRef<void(WordScore)> visit) const;

  const Trie& trie_;
  const text::Vocabulary& vocabulary_;
  float start_log_prob_;
  State start_;
  std::vector<WordId> ids_;
  std::vector<float> log_probs_;
};

}  // namespace nextword::ngram
