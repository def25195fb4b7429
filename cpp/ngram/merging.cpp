#include "ngram/merging.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/prefetch.h"
#include "ngram/links.h"
#include "ngram/normalising.h"
#include "text/ids.h"

namespace nextword::ngram {
namespace {

constexpr Index kGrain = 1 << 14;

// One model, and what it makes of the merged n-grams of the latest order.
class Source {
 public:
  Source(const Ingredient& ingredient, const Alphabet& alphabet)
      : trie_(*ingredient.trie),
        own_symbols_(alphabet.size()),
        merged_symbols_(trie_.alphabet().size(), 0),
        weights_(alphabet.size()),
        nodes_(alphabet.size()),
        exact_(alphabet.size()),
        log_probs_(alphabet.size()) {
    require(std::ssize(ingredient.ids) == alphabet.size() &&
                std::ssize(ingredient.weights) == alphabet.size(),
            "each model needs an id and a weight for every word");
    text::check_ids(ingredient.ids, trie_.alphabet().size());
    for (Symbol symbol = 0; symbol < alphabet.size(); ++symbol) {
      const WordId word = alphabet.word(symbol), id = ingredient.ids[word];
      const Symbol own = own_symbols_[symbol] = nodes_[symbol] = trie_.alphabet().symbol(id);
      exact_[symbol] = id != kUnknown || word == kUnknown;
      if (exact_[symbol]) merged_symbols_[own] = symbol;
      weights_[symbol] = ingredient.weights[word];
      log_probs_[symbol] = trie_.level(1).log_prob(own);
    }
  }

  // This model's part of a merged n-gram's probability.
  double share(Index node, Symbol symbol) const {
    return weights_[symbol] * std::exp(log_probs_[node]);
  }

  // Appends the words that follow a merged n-gram in this model.
  void add_followers(Index node, std::vector<Symbol>& followers) const {
    if (!exact_[node] || !is_context(node)) return;
    for (auto [i, end] = trie_.level(order_).children(nodes_[node]); i < end; ++i) {
      followers.push_back(merged_symbols_[trie_.level(order_ + 1).symbol(i)]);
    }
  }

  // Moves on to the next order.
  void lengthen(const Level& contexts, const Level& ngrams, std::span<const Node> suffixes,
                int threads) {
    Buffer<Node> nodes =
        order_ >= trie_.order()
            ? Buffer<Node>(ngrams.size(), kNoNode)
            : find_ngrams(contexts, ngrams,
                          {trie_.level(order_), trie_.level(order_ + 1), nodes_, own_symbols_},
                          threads);
    Buffer<bool> exact(ngrams.size());
    Buffer<float> log_probs(ngrams.size());
    parallel_families(contexts, threads, [&](Range parents, int) {
      const Index first = contexts.first_child(parents.begin);
      gather(log_probs_.data(), suffixes.data() + first, contexts.first_child(parents.end) - first,
             log_probs.data() + first);
      for (auto [parent, last] = parents; parent < last; ++parent) {
        const float backoff = is_context(parent) ? trie_.level(order_).backoff(nodes_[parent]) : 0;
        for (auto [i, end] = contexts.children(parent); i < end; ++i) {
          const Symbol symbol = ngrams.symbol(i);
          exact[i] = exact_[parent] && merged_symbols_[own_symbols_[symbol]] == symbol;
          log_probs[i] = nodes[i] == kNoNode ? backoff + log_probs[i]
                                             : trie_.level(order_ + 1).log_prob(nodes[i]);
        }
      }
    });
    nodes_ = std::move(nodes), exact_ = std::move(exact), log_probs_ = std::move(log_probs);
    ++order_;
  }

 private:
  bool is_context(Index node) const { return order_ < trie_.order() && nodes_[node] != kNoNode; }

  const Trie& trie_;
  std::vector<Symbol> own_symbols_, merged_symbols_;
  std::vector<double> weights_;

  int order_ = 1;
  Buffer<Node> nodes_;  // in this model, with `<unk>` for the words that it lacks
  Buffer<bool> exact_;  // whether it lacks none
  Buffer<float> log_probs_;
};

// Gives `parents` their families, and returns the symbols of all those.
Buffer<Symbol> unite_families(Table& parents, std::span<const Source> sources, int threads,
                              Progress& progress) {
  const Index size = parents.size(), block = std::clamp<Index>(size / 1024, 1, 8192);
  const auto block_of = [&](Index b) { return Range{b * block, std::min((b + 1) * block, size)}; };
  Buffer<Context>& contexts = parents.contexts = Buffer<Context>(size + 1);
  std::vector<std::vector<Symbol>> blocks(ceil_div(size, block));
  parallel_tasks(std::ssize(blocks), threads, [&](Index b, int) {
    std::vector<Symbol> symbols;
    for (auto [parent, end] = block_of(b); parent < end; ++parent) {
      const Index first = std::ssize(symbols);
      contexts[parent] = {static_cast<Node>(first), 0};
      for (const Source& source : sources) source.add_followers(parent, symbols);
      std::sort(symbols.begin() + first, symbols.end());
      symbols.erase(std::unique(symbols.begin() + first, symbols.end()), symbols.end());
    }
    blocks[b] = std::move(symbols);
    progress.advance(0);
  });
  std::vector<Index> starts{0};
  for (const auto& symbols : blocks) starts.push_back(starts.back() + std::ssize(symbols));
  check_nodes(starts.back());
  Buffer<Symbol> united = symbol_buffer(starts.back());
  contexts[size] = {static_cast<Node>(starts.back()), 0};
  parallel_tasks(std::ssize(blocks), threads, [&](Index b, int) {
    std::ranges::copy(blocks[b], united.data() + starts[b]);
    for (auto [parent, end] = block_of(b); parent < end; ++parent) {
      contexts[parent].first_child += starts[b];
    }
  });
  return united;
}

void mix(Table& table, std::span<const Source> sources, int threads) {
  parallel_for(table.size(), kGrain, threads, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      double probability = 0;
      for (const Source& source : sources) probability += source.share(i, table.symbols[i]);
      table.log_probs[i] = std::log(std::min(probability, 1.0));
    }
  });
}

}  // namespace

Tables merge(std::span<const Ingredient> ingredients, int threads, Progress& progress) {
  require(!ingredients.empty(), "there are no models to merge");
  const Alphabet alphabet(std::ssize(ingredients[0].ids));
  std::vector<Source> sources;
  int order = 1;
  for (const Ingredient& ingredient : ingredients) {
    sources.emplace_back(ingredient, alphabet);
    order = std::max(order, ingredient.trie->order());
  }
  Tables tables;
  tables.push_back({unigram_symbols(alphabet.size()), Buffer<float>(alphabet.size()), {}});
  mix(tables[0], sources, threads);
  progress.advance(1);
  Buffer<Node> suffixes;
  for (int n = 1; n < order; ++n) {
    tables.push_back({unite_families(tables.back(), sources, threads, progress), {}, {}});
    tables[n].log_probs = Buffer<float>(tables[n].size());
    const std::vector<Level> levels = view(tables);
    suffixes = find_suffixes(levels, suffixes, threads);
    for (Source& source : sources) {
      source.lengthen(levels[n - 1], levels[n], suffixes, threads);
      progress.advance(0);
    }
    mix(tables[n], sources, threads);
    normalise(tables[n - 1], levels[n], suffixes, threads, progress);
    progress.advance(1);
  }
  return tables;
}

}  // namespace nextword::ngram
