#pragma once

#include "ngram/parts.h"

namespace nextword::ngram {

// One part, in memory. Nothing has to travel: a suffix is a node of the order below.
class Whole : public Parts {
 public:
  // Whether there is room even if no n-gram is repeated.
  static bool fits(const Job& job, Index memory);

  explicit Whole(const Job& job);

  CountsOfCounts count(int n, Tally tally) override;
  void smooth(int n, Smooth smooth) override;
  Tables join() override;

 private:
  const Job& job_;
  Counter counter_;
  Counts ngrams_;
  Range opening_;
  Buffer<float> lower_;
  Tables tables_;
  std::vector<Buffer<bool>> keep_;
};

}  // namespace nextword::ngram
