// A worker takes a group of sentences to their end and never waits for another worker. The group's
// live hypotheses are the rows of each step's products. A lone group shares out the products.
#include "nn/beam_search.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/parallel.h"
#include "kernels/attention.h"
#include "kernels/copy.h"
#include "kernels/softmax.h"
#include "kernels/top_k.h"
#include "text/word_id.h"

namespace nextword::nn {
namespace {

using kernels::Matrix;
using Words = std::vector<std::int32_t>;

// Enough rows to hide reading the weights, and few enough that their logits stay in cache.
constexpr Index kGroupRows = 90;

// A hypothesis is a word, and the place in the trail of the hypothesis that it extends.
struct Link {
  std::int32_t word;
  Index before;
};
constexpr Index kNone = -1;

// The live hypotheses of a group, a sentence after another.
struct Rows {
  Rows(Index most, Index width) : units(width), hidden(most * width), cells(most * width) {}

  Index size() const { return std::ssize(words); }
  Matrix<float> matrix(const Pooled<float>& values) const { return {values.data(), size(), units}; }

  void add(std::int32_t word, Index link, float log_prob, const float* h, const float* c) {
    std::copy_n(h, units, &hidden[size() * units]);
    std::copy_n(c, units, &cells[size() * units]);
    words.push_back(word), links.push_back(link), log_probs.push_back(log_prob);
  }
  void clear() { words.clear(), links.clear(), log_probs.clear(); }

  Index units;
  Pooled<float> hidden, cells;
  Words words;
  std::vector<Index> links;
  std::vector<float> log_probs;
};

struct Sentence {
  kernels::Attention attention;
  Index positions, limit;
  Index room;  // the beam, less the hypotheses that have ended
  Index first_row, rows = 1;
  Index best = kNone;
  double best_score = 0;
};

class Group {
 public:
  Group(const Decoder& decoder, Index most_sentences, Index beam, float length_penalty, int threads)
      : decoder_(decoder),
        beam_(beam),
        choices_(std::min(beam, decoder.words())),
        most_rows_(most_sentences * beam),
        length_penalty_(length_penalty),
        threads_(threads),
        now_(most_rows_, decoder.units()),
        next_(most_rows_, decoder.units()),
        contexts_(most_rows_ * decoder.units()),
        logits_(most_rows_ * pitch()),
        normalisers_(most_rows_),
        totals_(most_rows_ * choices_),
        candidates_(most_rows_ * choices_),
        kept_totals_(beam),
        kept_(beam) {}

  void add(const Sources& sources, Index i) {
    const Index units = decoder_.units(), positions = sources.lengths[i];
    const Matrix<const float> memory(sources.memory->data() + i * units, positions, units,
                                     std::ssize(sources.lengths) * units);
    sentences_.push_back(
        {{memory, positions * beam_}, positions, sources.limits[i], beam_, now_.size()});
    now_.add(kBoundary, kNone, 0, sources.hidden->matrix().row(i), sources.cells->matrix().row(i));
  }

  // Extends the hypotheses, which have `length` words. Returns whether any are left.
  bool step(Index length) {
    const Matrix<float> hidden = now_.matrix(now_.hidden), contexts = now_.matrix(contexts_);
    decoder_.read(now_.words, hidden, now_.matrix(now_.cells), threads_);
    for (const Sentence& s : sentences_) {
      if (s.rows == 0) continue;
      const Pooled<float> weights(s.rows * s.positions);
      s.attention.attend(hidden.row_range(s.first_row, s.rows),
                         {weights.data(), s.rows, s.positions},
                         contexts.row_range(s.first_row, s.rows));
    }
    decoder_.predict(hidden, contexts, logits(), threads_);
    parallel_for(now_.size(), kernels::top_k_grain(decoder_.words(), choices_), threads_,
                 [&](Index begin, Index end) {
                   for (Index row = begin; row < end; ++row) rank_words(row);
                 });
    next_.clear();
    for (Sentence& s : sentences_) {
      if (s.rows > 0) length < s.limit ? extend(s, length) : cut_short(s, length);
    }
    std::swap(now_, next_);
    return now_.size() > 0;
  }

  Words best(Index sentence) const {
    Words words;
    for (Index at = sentences_[sentence].best; at != kNone; at = trail_[at].before) {
      words.push_back(trail_[at].word);
    }
    std::ranges::reverse(words);
    return words;
  }

 private:
  Index pitch() const { return kernels::odd_pitch<float>(decoder_.words()); }
  Matrix<float> logits() const { return {logits_.data(), now_.size(), decoder_.words(), pitch()}; }

  // Finds a row's likeliest words, and the log probabilities of the hypotheses that they make.
  void rank_words(Index row) {
    const Matrix<const float> all = logits().row_range(row, 1);
    float* const totals = &totals_[row * choices_];
    std::int64_t* const words = &candidates_[row * choices_];
    kernels::top_k<float>(all, {totals, 1, choices_}, {words, 1, choices_}, 1);
    float loss = 0;  // of the likeliest word; a greedy search compares no hypotheses
    const auto likeliest = static_cast<std::int32_t>(words[0]);
    if (beam_ > 1) kernels::cross_entropy<float>(all, {&likeliest, 1}, &loss, {}, 1, 1);
    normalisers_[row] = totals[0] + loss;
    for (Index j = 0; j < choices_; ++j) totals[j] = total(row, totals[j]);
  }

  float total(Index row, float logit) const {
    return now_.log_probs[row] + (logit - normalisers_[row]);
  }

  void extend(Sentence& s, Index length) {
    const Index first = s.first_row * choices_, offered = s.rows * choices_;
    const Index count = std::min(s.room, offered);
    kernels::top_k<float>({&totals_[first], 1, offered}, {kept_totals_.data(), 1, count},
                          {kept_.data(), 1, count}, 1);
    s.first_row = next_.size();
    for (Index i = 0; i < count; ++i) {
      const Index row = (first + kept_[i]) / choices_, at = row * now_.units;
      const auto word = static_cast<std::int32_t>(candidates_[first + kept_[i]]);
      if (word == kBoundary) {
        finish(s, row, kept_totals_[i], length);
      } else {
        next_.add(word, std::ssize(trail_), kept_totals_[i], &now_.hidden[at], &now_.cells[at]);
        trail_.push_back({word, now_.links[row]});
      }
    }
    s.rows = next_.size() - s.first_row;
  }

  // At the limit, </s> is the only word allowed.
  void cut_short(Sentence& s, Index length) {
    for (Index row = s.first_row; row < s.first_row + s.rows; ++row) {
      finish(s, row, total(row, logits()(row, kBoundary)), length);
    }
    s.rows = 0;
  }

  void finish(Sentence& s, Index row, float log_prob, Index length) {
    const double score = log_prob / std::pow(static_cast<double>(length + 1), length_penalty_);
    if (s.room == beam_ || score > s.best_score) s.best = now_.links[row], s.best_score = score;
    --s.room;
  }

  const Decoder& decoder_;
  Index beam_, choices_, most_rows_;
  float length_penalty_;
  int threads_;
  std::vector<Sentence> sentences_;
  std::vector<Link> trail_;
  Rows now_, next_;
  Pooled<float> contexts_, logits_, normalisers_;
  Pooled<float> totals_;  // with candidates_: `choices_` for each row
  Pooled<std::int64_t> candidates_;
  Pooled<float> kept_totals_;
  Pooled<std::int64_t> kept_;
};

}  // namespace

std::vector<Words> beam_search(const Decoder& decoder, const Sources& sources, Index beam,
                               float length_penalty, Progress& progress) {
  check_memory(sources.memory, sources.lengths);
  const Index batch = std::ssize(sources.lengths);
  const Shape state{batch, decoder.units()};
  if (sources.hidden->shape() != state || sources.cells->shape() != state ||
      sources.memory->cols() != decoder.units() || std::ssize(sources.limits) != batch) {
    fail("a decoder of ", decoder.units(), " units cannot start from a memory of shape ",
         describe(sources.memory->shape()), ", states of ", describe(sources.hidden->shape()),
         " and ", describe(sources.cells->shape()), ", and ", sources.limits.size(), " limits");
  }
  require(beam >= 1 && beam <= 1 << 16, "the beam is ", beam, "; it must be from 1 to 65536");

  const int threads = context().threads;
  const Index most = std::max<Index>(kGroupRows / beam, 1);
  const Index groups = std::min(round_up(ceil_div(batch, most), worker_count(threads)), batch);
  std::vector<Words> outputs(batch);
  parallel_tasks(groups, threads, [&](Index task, int) {
    const Index begin = batch * task / groups, end = batch * (task + 1) / groups;
    Group group(decoder, end - begin, beam, length_penalty, threads);
    for (Index i = begin; i < end; ++i) group.add(sources, i);
    for (Index length = 0; group.step(length); ++length) progress.advance(0);
    for (Index i = begin; i < end; ++i) outputs[i] = group.best(i - begin);
    progress.advance(end - begin);
  });
  return outputs;
}

}  // namespace nextword::nn
