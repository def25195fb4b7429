#include "ngram/word_scorer.h"

#include <numbers>
#include <numeric>

#include "base/errors.h"
#include "ngram/scoring.h"
#include "text/split.h"

namespace nextword::ngram {

using text::Vocabulary;

WordScorer::WordScorer(const Trie& trie, const Vocabulary& vocabulary, float start_log_prob)
    : trie_(trie),
      vocabulary_(vocabulary),
      start_log_prob_(start_log_prob),
      start_(start_state(trie)) {
  require(vocabulary.size() == trie.alphabet().size(), "the vocabulary is not this model's");
}

WordId WordScorer::id(const text::StringTable::Key& word) const {
  return vocabulary_.marked_id(word);
}

WordScore WordScorer::score(const State& before, std::string_view word, State& after) const {
  return score(before, id(word), after);
}

WordScore WordScorer::score(const State& before, WordId word, State& after) const {
  Scored scored{start_log_prob_, 1};
  if (word == Vocabulary::kStartMarker) {
    for (int i = 0; i < before.length; ++i) scored.log_prob += before.suffixes[i].backoff;
    after = start_;
  } else {
    scored = advance(trie_, before, word, after);
    if (word == kBoundary) after.length = 0;
  }
  return {scored.log_prob * std::numbers::log10e, scored.length, word == kUnknown};
}

// Fills ids_, and returns whether the sentence is free of `<s>` and `</s>`.
bool WordScorer::encode(std::string_view sentence, bool ends) {
  ids_.clear();
  const auto add = [&](const text::StringTable::Key& word) { ids_.push_back(id(word)); };
  text::split(sentence, text::kVerbatimSeparators, add, [] {});
  const bool is_plain = std::ranges::none_of(
      ids_, [](WordId word) { return word == kBoundary || word == Vocabulary::kStartMarker; });
  if (ends) ids_.push_back(kBoundary);
  return is_plain;
}

void WordScorer::walk(std::span<const WordId> ids, bool starts,
                      FunctionRef<void(WordScore)> visit) const {
  State state;
  const State* before = starts ? &start_ : &state;
  for (const WordId word : ids) visit(score(*std::exchange(before, &state), word, state));
}

// Words that are scored together wait for memory together, which pays from a dozen on. Without
// `<s>`, the first few have less history than that would give them, so they still go one by one.
double WordScorer::total(std::string_view sentence, bool starts, bool ends) {
  constexpr std::size_t kFewestTogether = 13;
  const bool is_plain = encode(sentence, ends);
  std::size_t alone = starts ? 0 : trie_.order() - 1;
  if (!is_plain || ids_.size() < alone + kFewestTogether) alone = ids_.size();
  if (is_plain) prefetch_bigrams(trie_, std::span(ids_).first(alone));
  double sum = 0;
  walk(std::span(ids_).first(alone), starts, [&](WordScore word) { sum += word.log10_prob; });
  if (alone == ids_.size()) return sum;
  log_probs_.resize(ids_.size());
  score_sentences(trie_, ids_, log_probs_);
  return sum +
         std::accumulate(log_probs_.begin() + alone, log_probs_.end(), 0.0) * std::numbers::log10e;
}

void WordScorer::each(std::string_view sentence, bool starts, bool ends,
                      FunctionRef<void(WordScore)> visit) {
  encode(sentence, ends);
  walk(std::vector(ids_), starts, visit);  // a copy, since `visit` may let another thread in
}

}  // namespace nextword::ngram
