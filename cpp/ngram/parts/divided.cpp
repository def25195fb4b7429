#include "ngram/parts/divided.h"

#include <mutex>

#include "base/errors.h"
#include "text/ids.h"

namespace nextword::ngram {
namespace {

std::vector<Index> count_words(const Job& job, const Ranks& ranks) {
  require(job.ids.empty() || job.ids.back() == kBoundary, "the ids must end with a sentence's end");
  Buffer<Index> counts = text::count_ids(job.ids, job.alphabet.size());
  ranks.add_up(counts);
  return {counts.begin(), counts.end()};
}

template <typename T>
Buffer<T> slice(const Buffer<T>& values, Range range) {
  return values.empty() ? Buffer<T>()
                        : Buffer<T>(std::span(values).subspan(range.begin, range.size()));
}

// Replaces numbers of any type that holds them exactly with their sums over the ranks.
template <typename Numbers>
void add_up(const Ranks& ranks, Numbers& numbers) {
  std::vector<Index> sums(numbers.begin(), numbers.end());
  ranks.add_up(sums);
  std::ranges::copy(sums, numbers.begin());
}

}  // namespace

Divided::Divided(const Job& job, const Workspace& workspace, const Ranks& ranks)
    : job_(job),
      word_counts_(count_words(job, ranks)),
      division_(word_counts_, job.alphabet, ranks.size),
      site_(job, division_, workspace, ranks),
      states_(division_.size()),
      next_(site_),
      lower_(site_),
      pieces_(site_, job.order) {}

CountsOfCounts Divided::count(int n, Tally tally) {
  if (n == 1) {
    count_unigrams();
    return tally(unigrams_);
  }
  Round arrived = std::exchange(next_, Round(site_));
  arrived.rows.deliver();
  arrived.symbols.deliver();
  lower_ = std::move(arrived.lower);

  CountsOfCounts totals{};
  std::mutex mutex;
  site_.for_each_part([&](Index part) {
    Counts ngrams = count_part(n, part, arrived);
    const CountsOfCounts own = tally(ngrams);
    State& state = states_[part];
    state.symbols = site_.put_aside(std::move(ngrams.symbols));
    state.counts = site_.put_aside(std::move(ngrams.counts));
    state.continuations = site_.put_aside(std::move(ngrams.continuations));
    state.suffixes = site_.put_aside(std::move(ngrams.suffixes));
    state.parents = site_.put_aside(std::move(ngrams.parents));
    job_.progress.advance(division_.tokens(part));
    const std::scoped_lock lock(mutex);
    std::ranges::transform(totals, own, totals.begin(), std::plus());
  });
  add_up(site_.ranks, totals);
  return totals;
}

// Every rank gets all of them.
void Divided::count_unigrams() {
  const Index words = job_.alphabet.size();
  unigrams_ = uncounted_unigrams(words);
  for (Symbol s = 0; s < words; ++s)
    unigrams_.counts[s] = static_cast<Count>(word_counts_[job_.alphabet.word(s)]);
  word_counts_ = {};
  if (job_.order == 1) return job_.progress.advance(std::ssize(job_.ids));

  Mail<WordId> rows(site_);
  const Range own = site_.own_parts();
  const auto place = [&](Index part) {
    return std::ssize(job_.ids) * (part - own.begin) / own.size();
  };
  site_.for_each_part([&](Index part) {
    rows.post(part, unigram_rows(job_, division_, {place(part), place(part + 1)}));
  });
  rows.deliver();

  unigrams_.continuations = Buffer<Count>(words, 0);
  site_.for_each_part([&](Index part) {
    const Range range = division_.symbols(part);
    const auto continuations =
        std::span(unigrams_.continuations).subspan(range.begin, range.size());
    send_rows(part, Rows(job_, division_, part, 1, rows.collect(part)).lengthen(continuations),
              &unigrams_.symbols[range.begin]);
    states_[part].symbols = site_.put_aside(slice(unigrams_.symbols, range));
    states_[part].counts = site_.put_aside(slice(unigrams_.counts, range));
    job_.progress.advance(division_.tokens(part));
  });
  add_up(site_.ranks, unigrams_.continuations);
}

Counts Divided::count_part(int n, Index part, const Round& arrived) {
  State& contexts = states_[part];
  const Rows rows(job_, division_, part, n, arrived.rows.collect(part));
  Counts ngrams = count_families(rows.sorted(), contexts.symbols.take(), contexts.counts.take(),
                                 end_of_sentence(job_.alphabet, n - 1), 1, job_.progress);
  ngrams.symbols = Buffer<Symbol>(ngrams.size());
  gather(arrived.symbols.collect(part).data(), ngrams.suffixes.data(), ngrams.size(),
         ngrams.symbols.data());
  if (n == job_.order) return ngrams;

  if (opens_sentences(part)) {  // nothing precedes `<s>`
    const std::vector<Index> nothing(division_.size() + 1, 0);
    ngrams.continuations = slice(ngrams.counts, {0, ngrams.size()});
    send_rows(part, {{{}, nothing}, {{}, nothing}}, nullptr);
  } else {
    ngrams.continuations = Buffer<Count>(ngrams.size());
    send_rows(part, rows.lengthen(ngrams.continuations), ngrams.symbols.data());
  }
  return ngrams;
}

void Divided::send_rows(Index part, Longer longer, const Symbol* symbols) {
  next_.rows.post(part, std::move(longer.rows));
  next_.symbols.post(part, values_of(longer.suffixes, symbols));
  states_[part].sent = site_.put_aside(std::move(longer.suffixes.items));
  states_[part].sent_starts = std::move(longer.suffixes.starts);
}

void Divided::smooth(int n, Smooth smooth) {
  if (n == 1) return smooth_unigrams(smooth);
  Mail<float> lower = std::move(lower_);
  lower.deliver();
  site_.for_each_part([&](Index part) {
    State& state = states_[part];
    const auto use = [&](auto& stored) { return n < job_.order ? stored.copy() : stored.take(); };
    Counts ngrams{use(state.symbols), use(state.counts), state.continuations.take(),
                  state.suffixes.take(), state.parents.take()};
    const Range opening{0, opens_sentences(part) ? ngrams.parents.size() : 0};
    const Buffer<bool> kept_parents = state.keep.take();
    Smoothed smoothed = smooth({ngrams, opening, lower.collect(part), kept_parents});
    pieces_.add_contexts(n - 1, part, std::move(ngrams.parents), kept_parents, smoothed.keep);
    finish_part(n, part, std::move(ngrams.symbols), std::move(smoothed));
  });
}

void Divided::smooth_unigrams(Smooth smooth) {
  const Smoothed all = smooth({unigrams_});
  if (!all.keep.empty()) pieces_.keep_words(all.keep);
  site_.for_each_part([&](Index part) {
    const Range range = division_.symbols(part);
    finish_part(1, part, slice(unigrams_.symbols, range),
                {slice(all.probabilities, range), slice(all.keep, range)});
  });
  unigrams_ = {};
}

void Divided::finish_part(int n, Index part, Buffer<Symbol> symbols, Smoothed smoothed) {
  State& state = states_[part];
  if (n < job_.order) {
    const Letter<Node> sent{state.sent.take(), std::move(state.sent_starts)};
    next_.lower.post(part, values_of(sent, smoothed.probabilities.data()));
  }
  pieces_.add(n, part, std::move(symbols), std::move(smoothed.probabilities), smoothed.keep);
  state.keep = site_.put_aside(std::move(smoothed.keep));
}

}  // namespace nextword::ngram
