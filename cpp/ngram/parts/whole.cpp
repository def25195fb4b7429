#include "ngram/parts/whole.h"

#include "ngram/dropping.h"
#include "ngram/logarithms.h"

namespace nextword::ngram {

bool Whole::fits(const Job& job, Index memory) {
  const Index tokens = std::ssize(job.ids), bytes_per_token = 16 * (job.order + 1);
  return tokens < kNoNode && tokens * bytes_per_token <= memory - memory / 8;
}

Whole::Whole(const Job& job)
    : job_(job), counter_(job.ids, job.alphabet, job.order, job.threads, job.progress) {}

CountsOfCounts Whole::count(int n, Tally tally) {
  ngrams_ = n == 1 ? counter_.unigrams() : counter_.next(tables_.back().symbols, ngrams_.counts);
  return tally(ngrams_);
}

void Whole::smooth(int n, Smooth smooth) {
  Smoothed smoothed =
      smooth(n == 1 ? Part{ngrams_} : Part{ngrams_, opening_, lower_, keep_.back()});
  if (n == 1) {
    opening_ = {job_.alphabet.boundary(), job_.alphabet.boundary() + 1};
  } else {
    opening_ = {ngrams_.parents[opening_.begin].first_child,
                ngrams_.parents[opening_.end].first_child};
    tables_.back().log_probs = logarithms(std::move(lower_), job_.threads);
    tables_.back().contexts = logarithms(std::move(ngrams_.parents), job_.threads);
  }
  tables_.push_back({std::move(ngrams_.symbols), {}, {}});
  ngrams_.continuations = {};
  ngrams_.suffixes = {};
  lower_ = std::move(smoothed.probabilities);
  keep_.push_back(std::move(smoothed.keep));
}

Tables Whole::join() {
  ngrams_ = {};
  tables_.back().log_probs = logarithms(std::move(lower_), job_.threads);
  return keep_[0].empty() ? std::move(tables_) : kept_ngrams(view(tables_), keep_, job_.threads);
}

}  // namespace nextword::ngram
