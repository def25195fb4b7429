#include "ngram/state.h"

#include "ngram/search.h"

namespace nextword::ngram {

namespace {

// Asks for a search's window, and for the values that go with it.
void prefetch_candidates(const Level& level, const Search& search) {
  const Index first = search.window(), last = first + search.width();
  prefetch_window(&level.symbols[first], search.width());
  if (!level.quantised())
    prefetch(level.log_probs.data() + first), prefetch(level.log_probs.data() + last);
  if (!level.has_children()) return;
  for (const Index node : {first, (first + last) / 2, last}) prefetch(level.context(node));
}

}  // namespace

State start_state(const Trie& trie) {
  State state;
  advance(trie, state, kBoundary, state);
  return state;
}

void prefetch_bigrams(const Trie& trie, std::span<const WordId> ids) {
  if (trie.order() == 1) return;
  const Level &unigrams = trie.level(1), &bigrams = trie.level(2);
  Symbol previous = trie.alphabet().boundary();
  for (const WordId word : ids) {
    const Symbol symbol = trie.alphabet().symbol(word);
    prefetch(&unigrams.log_prob(symbol));
    prefetch_candidates(bigrams, Search(bigrams, unigrams.children(previous), symbol));
    previous = symbol;
  }
}

Scored advance(const Trie& trie, const State& before, WordId word, State& after) {
  const Symbol symbol = trie.alphabet().symbol(word);

  // The searches are independent. Ask for all that they are likely to read before waiting for any.
  Search searches[kMaxOrder - 1];
  if (trie.order() > 1) prefetch(trie.level(1).context(symbol));
  for (int i = 0; i < before.length; ++i) {
    const Level& level = trie.level(i + 2);
    searches[i] = Search(level, before.suffixes[i].family(), symbol);
    prefetch_candidates(level, searches[i]);
  }

  Index nodes[kMaxOrder];
  nodes[0] = symbol;
  int matched = 1;
  for (; matched <= before.length; ++matched) {
    const Level& level = trie.level(matched + 1);
    Search& search = searches[matched - 1];
    nodes[matched] = search.finish(level, [&] { prefetch_candidates(level, search); });
    if (nodes[matched] < 0) break;
  }
  float backoff = 0;
  for (int i = matched - 1; i < before.length; ++i) backoff += before.suffixes[i].backoff;
  const float log_prob = trie.level(matched).log_prob(nodes[matched - 1]) + backoff;

  after.length = 0;
  after.node = 0;
  for (int n = 1; n <= std::min(matched, trie.order() - 1); ++n) {
    const Range family = trie.level(n).children(nodes[n - 1]);
    const float weight = trie.level(n).backoff(nodes[n - 1]);
    after.suffixes[n - 1] = {family.begin, static_cast<int>(family.size()), weight};
    if (family.size() > 0 || weight != 0) after.length = n, after.node = nodes[n - 1];
  }
  return {log_prob, matched};
}

}  // namespace nextword::ngram
