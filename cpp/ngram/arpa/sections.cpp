#include "ngram/arpa/sections.h"

#include "base/parallel.h"
#include "ngram/arpa/paths.h"

namespace nextword::ngram::arpa {
namespace {

using text::Vocabulary;

// What KenLM gives the unknown word in a file without one.
constexpr Weights kAbsentUnknown{static_cast<float>(-100 * std::numbers::ln10), 0};

// Lines are parsed, then looked up, this many at a time, so that their cache misses overlap.
constexpr int kBatch = 256;

}  // namespace

Sections::Sections(int order, int threads)
    : order_(order),
      threads_(threads),
      unigrams_(model_.vocabulary.size()),
      strays_(worker_count(threads)) {}

Tally Sections::read(std::string_view text, int worker) {
  return n() == 1 ? read_unigrams(text) : read_ngrams(text, worker);
}

Tally Sections::read_unigrams(std::string_view text) {
  LineReader reader(text, 1);
  Index count = 0;
  for (; reader.next_line(); ++count) {
    std::string_view word;
    const Weights weights = reader.read([&](int, std::string_view found) { word = found; });
    std::optional<Weights>* place = &capital_unknown_;
    if (word != kCapitalUnknown) {
      const WordId id = model_.vocabulary.add(word);
      unigrams_.resize(model_.vocabulary.size());
      place = id == Vocabulary::kStartMarker ? &start_ : &unigrams_[id];
    }
    if (*place) throw Fault{word.data(), message("the 1-gram ", quoted(word), " is listed twice")};
    *place = weights;
  }
  return {reader.lines(), count};
}

void Sections::end_unigrams() {
  require(unigrams_[kBoundary].has_value(), "the 1-grams lack </s>, so no sentence can end");
  if (!unigrams_[kUnknown]) {
    unigrams_[kUnknown] = capital_unknown_.value_or(kAbsentUnknown);
  } else if (capital_unknown_) {
    model_.vocabulary.add(kCapitalUnknown);
    unigrams_.push_back(capital_unknown_);
  }
  const Weights start = start_.value_or(Weights{});
  unigrams_[kBoundary]->backoff = start.backoff;
  model_.start_log_prob = start.log_prob;

  const Index size = model_.vocabulary.size();
  const Alphabet& alphabet = lexicon_.emplace(model_.vocabulary).alphabet();
  Table table{unigram_symbols(size), Buffer<float>(size), {}};
  if (order_ > 1) table.contexts = Buffer<Context>(size + 1, {});
  for (WordId id = 0; id < size; ++id) {
    table.log_probs[alphabet.symbol(id)] = unigrams_[id]->log_prob;
    if (order_ > 1) table.contexts[alphabet.symbol(id)].backoff = unigrams_[id]->backoff;
  }
  model_.tables.push_back(std::move(table));
  sorter_.emplace(model_.tables, threads_);
}

Tally Sections::read_ngrams(std::string_view text, int worker) {
  const int n = this->n();
  const Lexicon& lexicon = *lexicon_;
  const Symbol boundary = lexicon.alphabet().boundary();
  Buffer<Lexicon::Place> words(n * kBatch);
  Buffer<Symbol> symbols(n * kBatch);  // like the words, a row of kBatch for each place
  Weights weights[kBatch];
  Node parents[kBatch];
  bool reachable[kBatch];

  LineReader reader(text, n);
  Index total = 0;
  for (int count; reader.next_line(); total += count) {
    for (count = 0; count < kBatch && reader.next_line(); ++count) {
      weights[count] = reader.read(
          [&](int k, std::string_view word) { words[k * kBatch + count] = lexicon.locate(word); });
    }

    // No sentence has `<s>` after its start, nor anything after `</s>`.
    std::fill_n(reachable, count, true);
    for (int k = 0; k < n; ++k) {
      for (int i = 0; i < count; ++i) {
        const Symbol symbol = lexicon.find(words[k * kBatch + i]);
        const bool starts = symbol == Lexicon::kStart;
        reachable[i] &= (!starts | (k == 0)) & ((symbol != boundary) | (k == n - 1));
        symbols[k * kBatch + i] = starts ? boundary : symbol;
      }
    }

    std::copy_n(symbols.begin(), count, parents);
    for (int k = 1; k < n - 1; ++k) {
      descend(model_.tables, k + 1, std::span(parents, count), &symbols[k * kBatch]);
    }
    for (int i = 0; i < count; ++i) {
      if (!reachable[i]) continue;
      const Symbol last = symbols[(n - 1) * kBatch + i];
      const float log_prob = weights[i].log_prob,
                  backoff = last == boundary ? 0 : weights[i].backoff;
      if (parents[i] != kNoNode) {
        sorter_->add(worker, {parents[i], last, log_prob, backoff});
      } else {
        Symbol ngram[kMaxOrder];
        for (int k = 0; k < n; ++k) ngram[k] = symbols[k * kBatch + i];
        strays_[worker].add(std::span(ngram, n), log_prob, backoff);
      }
    }
  }
  return {reader.lines(), total};
}

void Sections::end_section() {
  try {
    n() == 1 ? end_unigrams() : sorter_->finish(n() == order_);
  } catch (const Repeated& repeated) {
    refuse(repeated);
  }
}

Model Sections::finish(Progress& progress) {
  Tables& tables = model_.tables;
  sorter_.reset();
  try {
    complete(tables, std::move(strays_), threads_, progress);
  } catch (const Repeated& repeated) {
    refuse(repeated);
  }
  // This is how a unigram model is written.
  if (order_ == 2 && tables[1].size() == 0 &&
      std::ranges::all_of(tables[0].contexts, [](Context c) { return c.backoff == 0; })) {
    tables.pop_back();
    tables[0].contexts = {};
  }
  return std::move(model_);
}

void Sections::refuse(const Repeated& repeated) const {
  const auto& [n, entry] = repeated;
  std::vector<Symbol> symbols;
  spell(views(model_.tables, n - 1), {entry.parent, entry.parent + Index{1}}, symbols);
  symbols.push_back(entry.symbol);
  std::string ngram;
  for (const Symbol symbol : symbols) {
    const WordId id = lexicon_->alphabet().word(symbol);
    const bool starts = ngram.empty() && id == kBoundary;
    ngram +=
        message(ngram.empty() ? "" : " ", starts ? Vocabulary::kStartWord : model_.vocabulary[id]);
  }
  fail("the ", n, "-gram ", quoted(ngram), " is listed twice");
}

}  // namespace nextword::ngram::arpa
