#pragma once

#include "ngram/parts/pieces.h"
#include "ngram/parts/rows.h"

namespace nextword::ngram {

// Many parts, of which only a few are in hand at a time, and some may be on other ranks.
//
// No part asks another for anything. A part that has counted its n-grams knows which words precede
// them, so it sends their occurrences to the parts of those words; and later their probabilities.
class Divided : public Parts {
 public:
  Divided(const Job& job, const Workspace& workspace, const Ranks& ranks);

  CountsOfCounts count(int n, Tally tally) override;
  void smooth(int n, Smooth smooth) override;
  Tables join() override { return pieces_.join(); }

 private:
  // What a part keeps from one step to the next.
  struct State {
    Stored<Symbol> symbols;
    Stored<Count> counts, continuations;
    Stored<Node> suffixes;
    Stored<Context> parents;
    Stored<bool> keep;
    Stored<Node> sent;  // these two are Longer::suffixes
    std::vector<Index> sent_starts;
  };

  // What the parts send for one order.
  struct Round {
    explicit Round(Site& site) : rows(site), symbols(site), lower(site) {}

    Mail<WordId> rows;
    Mail<Symbol> symbols;  // each n-gram's last
    Mail<float> lower;     // the probability of its suffix
  };

  void count_unigrams();
  void smooth_unigrams(Smooth smooth);
  Counts count_part(int n, Index part, const Round& arrived);
  void send_rows(Index part, Longer longer, const Symbol* symbols);
  void finish_part(int n, Index part, Buffer<Symbol> symbols, Smoothed smoothed);
  bool opens_sentences(Index part) const { return part == division_.owners()[kBoundary]; }

  const Job& job_;
  std::vector<Index> word_counts_;
  Division division_;
  Site site_;
  Counts unigrams_;
  std::vector<State> states_;
  Round next_;
  Mail<float> lower_;
  Pieces pieces_;
};

}  // namespace nextword::ngram
