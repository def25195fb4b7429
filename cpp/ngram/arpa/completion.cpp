#include "ngram/arpa/completion.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"
#include "ngram/arpa/paths.h"
#include "ngram/arpa/sorter.h"
#include "ngram/links.h"

namespace nextword::ngram::arpa {
namespace {

constexpr Index kRun = 4096;

// Calls body(run, worker) on runs that cover [0, count).
void parallel_runs(Index count, int threads, Progress& progress,
                   FunctionRef<void(Range, int)> body) {
  parallel_tasks(ceil_div(count, kRun), threads, [&](Index task, int worker) {
    body({task * kRun, std::min(count, (task + 1) * kRun)}, worker);
    progress.advance(0);
  });
}

std::span<const Index> parents_of(const Level& parents, Range run, std::span<Index, kRun> room) {
  const std::span<Index> nodes = room.first(run.size());
  std::iota(nodes.begin(), nodes.end(), run.begin);
  ascend(parents, nodes);
  return nodes;
}

// Looks for each n-gram's suffix: a child of its parent's suffix. One that is missing joins the
// strays. One that is there gives an implied n-gram its probability, backoff(h) p(w | h').
void follow_suffixes(Tables& tables, std::span<Strays> strays, int threads, Progress& progress) {
  const std::vector<Level> levels = views(tables, static_cast<int>(tables.size()));
  Buffer<Node> suffixes;
  for (int n = 2; n <= std::ssize(tables); ++n) {
    const Level& shorter = levels[n - 2];
    const std::span<const Level> so_far = std::span(levels).first(n);
    suffixes = n == 2 ? find_suffixes(so_far, {}, threads)
                      : find_ngrams(shorter, levels[n - 1], {levels[n - 3], shorter, suffixes, {}},
                                    threads);
    Buffer<float>& log_probs = tables[n - 1].log_probs;
    parallel_runs(log_probs.size(), threads, progress, [&](Range run, int worker) {
      Index room[kRun];
      std::span<const Index> parents;
      std::vector<Symbol> rows;
      for (Index i = 0, node = run.begin; node < run.end; ++i, ++node) {
        if (suffixes[node] == kNoNode) {
          if (rows.empty()) spell(so_far, run, rows);
          strays[worker].add(std::span(rows).subspan(i * n + 1, n - 1), kImplied, 0);
        } else if (std::isnan(log_probs[node])) {
          if (parents.empty()) parents = parents_of(shorter, run, room);
          log_probs[node] = shorter.backoff(parents[i]) + shorter.log_prob(suffixes[node]);
        }
      }
    });
  }
}

// A suffix of a stray. Its prefixes are added one order at a time.
struct Tail {
  const Symbol* symbols;
  int n;
  Node node;  // of the prefix that was added last
  float log_prob, backoff;
};

std::vector<Tail> tails_of(std::span<const Strays> all) {
  std::vector<Tail> tails;
  for (const auto& [list, symbols] : all) {
    for (const auto& [begin, n, log_prob, backoff] : list) {
      for (int skip = 0; skip + 2 <= n; ++skip) {
        const Symbol* const first = &symbols[begin + skip];
        tails.push_back({first, n - skip, *first, skip ? kImplied : log_prob, skip ? 0 : backoff});
      }
    }
  }
  return tails;
}

// Builds each table again from its old n-grams and the tails' prefixes.
void insert(Tables& tables, std::vector<Tail> tails, int threads, Progress& progress) {
  Tables old = std::exchange(tables, {});
  const Index words = old[0].size();
  tables.push_back(
      {unigram_symbols(words), std::move(old[0].log_probs), Buffer<Context>(words + 1)});
  std::ranges::copy(old[0].contexts, tables[0].contexts.begin());
  Buffer<Node> places = unigram_symbols(words);  // each old node's new one
  Sorter sorter(tables, threads);

  for (int n = 2; n <= std::ssize(old); ++n) {
    const Table& table = old[n - 1];
    const bool is_highest = n == std::ssize(old);
    const Level contexts = view(old[n - 2], words);
    parallel_runs(table.size(), threads, progress, [&](Range run, int worker) {
      Index room[kRun];
      for (Index i = run.begin; const Index parent : parents_of(contexts, run, room)) {
        sorter.add(worker, {places[parent], table.symbols[i], table.log_probs[i],
                            is_highest ? 0 : table.contexts[i].backoff});
        ++i;
      }
    });
    parallel_runs(std::ssize(tails), threads, progress, [&](Range run, int worker) {
      for (const Tail& tail : std::span(tails).subspan(run.begin, run.size())) {
        sorter.add(worker, {tail.node, tail.symbols[n - 1], tail.n == n ? tail.log_prob : kImplied,
                            tail.n == n ? tail.backoff : 0});
      }
    });
    sorter.finish(is_highest);
    if (is_highest) break;

    const std::vector<Level> now = views(tables, n);
    places =
        find_ngrams(contexts, view(table, words), {now[n - 2], now[n - 1], places, {}}, threads);
    old[n - 2] = {};
    std::erase_if(tails, [n](const Tail& tail) { return tail.n == n; });
    parallel_runs(std::ssize(tails), threads, progress, [&](Range run, int) {
      const std::span<Tail> some = std::span(tails).subspan(run.begin, run.size());
      Node ends[kRun];
      Symbol symbols[kRun];
      std::ranges::transform(some, ends, &Tail::node);
      std::ranges::transform(some, symbols, [n](const Tail& tail) { return tail.symbols[n - 1]; });
      descend(tables, n, {ends, some.size()}, symbols);
      for (Index i = 0; i < run.size(); ++i) some[i].node = ends[i];
    });
  }
}

}  // namespace

void complete(Tables& tables, std::vector<Strays> strays, int threads, Progress& progress) {
  follow_suffixes(tables, strays, threads, progress);
  std::vector<Tail> tails = tails_of(strays);
  if (tails.empty()) return;
  insert(tables, std::move(tails), threads, progress);
  follow_suffixes(tables, strays, threads, progress);
}

}  // namespace nextword::ngram::arpa
