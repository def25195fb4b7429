// From symbols to nodes and back, for many n-grams at a time.
#pragma once

#include <span>
#include <vector>

#include "ngram/level.h"

namespace nextword::ngram::arpa {

// Replaces each node of order n - 1 by its child with the given symbol, or else by kNoNode.
void descend(const Tables& tables, int n, std::span<Node> nodes, const Symbol* symbols);

// Replaces each node by its parent. The nodes must ascend.
void ascend(const Level& parents, std::span<Index> nodes);

// The symbols of a run of nodes in the last of the levels: a row of levels.size() for each.
void spell(std::span<const Level> levels, Range nodes, std::vector<Symbol>& rows);

// The first n tables.
std::vector<Level> views(const Tables& tables, int n);

}  // namespace nextword::ngram::arpa
