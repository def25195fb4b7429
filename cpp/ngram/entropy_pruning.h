#pragma once

#include "base/progress.h"
#include "ngram/trie.h"

namespace nextword::ngram {

// Drops each n-gram whose loss alone would raise the model's perplexity on its own text by a
// fraction of no more than `threshold`; and then more, until at most `most` are left. Unigrams
// stay, as do the prefix and the suffix of any n-gram that does. Progress advances by 2 for each
// order after the first.
Tables prune_by_entropy(const Trie& trie, double threshold, Index most, int threads,
                        Progress& progress);

}  // namespace nextword::ngram
