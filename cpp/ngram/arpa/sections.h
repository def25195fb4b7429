// The n-grams of an ARPA file, gathered into tables one order after another.
#pragma once

#include <optional>

#include "ngram/arpa/completion.h"
#include "ngram/arpa/lexicon.h"
#include "ngram/arpa/reader.h"
#include "ngram/arpa/sorter.h"

namespace nextword::ngram::arpa {

struct Tally {
  Index lines = 0, ngrams = 0;
};

class Sections {
 public:
  Sections(int order, int threads);

  // The order of the section that is being read.
  int n() const { return static_cast<int>(model_.tables.size()) + 1; }

  // Takes some of that section's lines, or throws a Fault. Above the unigrams, workers may call
  // this at the same time.
  Tally read(std::string_view text, int worker);

  void end_section();

  // After the last section.
  Model finish(Progress& progress);

 private:
  Tally read_unigrams(std::string_view text);
  Tally read_ngrams(std::string_view text, int worker);
  void end_unigrams();
  [[noreturn]] void refuse(const Repeated& repeated) const;

  int order_, threads_;
  Model model_;
  std::vector<std::optional<Weights>> unigrams_;  // by id
  std::optional<Weights> start_, capital_unknown_;
  std::optional<Lexicon> lexicon_;
  std::optional<Sorter> sorter_;
  std::vector<Strays> strays_;
};

}  // namespace nextword::ngram::arpa
