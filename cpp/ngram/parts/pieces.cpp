#include "ngram/parts/pieces.h"

#include <numeric>

#include "ngram/dropping.h"
#include "ngram/logarithms.h"

namespace nextword::ngram {
namespace {

// The values of the kept n-grams, and any that follow those of the last n-gram.
template <typename T>
Buffer<T> kept(Buffer<T> values, std::span<const bool> keep) {
  if (keep.empty()) return values;
  Index size = 0;
  for (Index i = 0; i < values.size(); ++i) {
    values[size] = values[i];
    size += i >= std::ssize(keep) || keep[i];
  }
  return Buffer<T>(std::span(values).first(size));
}

}  // namespace

Pieces::Pieces(Site& site, int order) : site_(site), pieces_(order) {
  for (std::vector<Piece>& parts : pieces_) parts.resize(site.division.size());
}

void Pieces::keep_words(std::span<const bool> keep) { new_symbols_ = new_places(keep, 1); }

void Pieces::add(int n, Index part, Buffer<Symbol> symbols, Buffer<float> probabilities,
                 std::span<const bool> keep) {
  if (!keep.empty()) {
    symbols = kept(std::move(symbols), keep);
    for (Symbol& symbol : symbols) symbol = new_symbols_[symbol];
  }
  Piece& piece = pieces_[n - 1][part];
  piece.symbols = site_.put_aside(std::move(symbols));
  piece.log_probs = site_.put_aside(logarithms(kept(std::move(probabilities), keep), 1));
}

void Pieces::add_contexts(int n, Index part, Buffer<Context> contexts, std::span<const bool> keep,
                          std::span<const bool> keep_children) {
  if (!keep.empty()) {
    contexts = kept(std::move(contexts), keep);
    const Buffer<Node> places = new_places(keep_children, 1);
    for (Context& context : contexts) context.first_child = places[context.first_child];
  }
  pieces_[n - 1][part].contexts = site_.put_aside(logarithms(std::move(contexts), 1));
}

std::vector<Index> Pieces::first_nodes(int n) const {
  std::vector<Index> first{0};
  for (const Piece& piece : pieces_[n - 1]) first.push_back(piece.symbols.size());
  site_.ranks.add_up(first);
  std::partial_sum(first.begin(), first.end(), first.begin());
  return first;
}

// One array of a table, with room for `extra` items at its end. fill(part, items) writes the
// stretch of a part that is here, and the rest comes from the other ranks.
template <typename T, typename Fill>
Buffer<T> Pieces::join_array(std::span<const Index> first, Index extra, Index model_bytes,
                             const Fill& fill) {
  const auto& [division, ranks] = std::tie(site_.division, site_.ranks);
  const bool receives = ranks.rank < ranks.receivers;
  const Range held = receives ? Range{0, division.size()} : site_.own_parts();
  const OnDisk place = site_.room_for(model_bytes);
  Buffer<T> array(first[held.end] - first[held.begin] + extra);
  const auto stretch = [&](Range parts) {
    return std::span(array).subspan(first[parts.begin] - first[held.begin],
                                    first[parts.end] - first[parts.begin]);
  };
  site_.for_each_part([&](Index part) { fill(part, stretch({part, part + 1})); });
  for (int places = 1; places < ranks.size; ++places) {
    const bool sends = ranks.further(places) < ranks.receivers;
    ranks.pass<T>(places, sends ? stretch(site_.own_parts()) : std::span<T>(),
                  receives ? stretch(division.parts(ranks.further(-places))) : std::span<T>());
  }
  return receives ? std::move(array) : Buffer<T>();
}

Tables Pieces::join() {
  const int order = static_cast<int>(pieces_.size());
  std::vector<std::vector<Index>> first;
  Index bytes = 0;
  for (int n = 1; n <= order; ++n)
    bytes += first.emplace_back(first_nodes(n)).back() * (n < order ? 16 : 8);

  Tables tables(order);
  for (int n = 0; n < order; ++n) {
    const auto move = [&]<typename T>(Stored<T> Piece::* array) {
      return [&, array](Index part, std::span<T> items) {
        std::exchange(pieces_[n][part].*array, {}).read(0, items);
      };
    };
    tables[n].symbols = join_array<Symbol>(first[n], kWindow, bytes, move(&Piece::symbols));
    tables[n].log_probs = join_array<float>(first[n], 0, bytes, move(&Piece::log_probs));
    if (n + 1 == order) break;
    tables[n].contexts =
        join_array<Context>(first[n], 1, bytes, [&](Index part, std::span<Context> contexts) {
          move (&Piece::contexts)(part, contexts);
          for (Context& context : contexts)
            context.first_child += static_cast<Node>(first[n + 1][part]);
        });
  }
  if (site_.ranks.rank >= site_.ranks.receivers) return {};
  for (int n = 0; n < order; ++n) {
    const Index size = first[n].back();
    std::fill_n(&tables[n].symbols[size], kWindow, 0);
    if (n + 1 < order) tables[n].contexts[size] = {static_cast<Node>(first[n + 1].back()), 0};
  }
  return tables;
}

}  // namespace nextword::ngram
