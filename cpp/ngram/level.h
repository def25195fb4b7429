// A read-only view of one order's n-grams, plain or quantised.
//
//               symbols                   contexts
//   plain       symbol                    first child, back-off (a Context)
//   quantised   symbol << 8 | log prob    first child << 8 | back-off
//
// A quantised value is an index into 256 floats. Only the low bits of a first child are stored.
// `bases` has the whole number for every 2^block_bits-th node, so a level may pass 2^32 nodes.
#pragma once

#include <bit>
#include <span>

#include "ngram/table.h"

namespace nextword::ngram {

inline constexpr int kCodeBits = 8;
inline constexpr std::uint32_t kCodes = 1 << kCodeBits;

// The block_bits of a level whose first children all fit in their low bits, from one base of 0.
inline constexpr int kOneBlock = 62;

struct Level {
  Index size() const { return std::ssize(symbols) - kWindow; }
  bool quantised() const { return code_bits != 0; }
  bool has_children() const { return !contexts.empty(); }

  Symbol symbol(Index node) const { return symbols[node] >> code_bits; }

  const float& log_prob(Index node) const {
    return log_probs[quantised() ? symbols[node] % kCodes : node];
  }

  const std::uint32_t* context(Index node) const {
    return contexts.data() + (quantised() ? node : 2 * node);
  }

  float backoff(Index node) const {
    return quantised() ? backoffs[*context(node) % kCodes] : std::bit_cast<float>(context(node)[1]);
  }

  Index first_child(Index node) const {
    if (block_bits == kOneBlock) return *context(node) >> code_bits;
    const Index base = bases[node >> block_bits];
    const std::uint32_t low = *context(node) - (static_cast<std::uint32_t>(base) << code_bits);
    return base + (low >> code_bits);
  }

  Range children(Index node) const { return {first_child(node), first_child(node + 1)}; }

  std::span<const std::uint32_t> symbols;
  std::span<const float> log_probs;
  std::span<const std::uint32_t> contexts;
  std::span<const float> backoffs;  // only if quantised
  std::span<const Index> bases;
  int block_bits = 0;
  int code_bits = 0;
  float per_symbol = 0;  // 1 / the size of the alphabet, which guides searches
};

inline Level view(const Table& table, Index alphabet_size) {
  static constexpr Index kBase[] = {0};
  const auto* contexts = reinterpret_cast<const std::uint32_t*>(table.contexts.data());
  return {table.symbols,
          table.log_probs,
          {contexts, contexts + 2 * table.contexts.size()},
          {},
          kBase,
          kOneBlock,
          0,
          1.0f / alphabet_size};
}

inline std::vector<Level> view(const Tables& tables) {
  std::vector<Level> levels;
  for (const Table& table : tables) levels.push_back(view(table, tables[0].size()));
  return levels;
}

}  // namespace nextword::ngram
