// Writing an ARPA file.
#pragma once

#include <string_view>

#include "base/function_ref.h"
#include "base/progress.h"
#include "ngram/trie.h"
#include "text/vocabulary.h"

namespace nextword::ngram::arpa {

using Sink = FunctionRef<void(std::string_view)>;

// Gives the file to `sink` in pieces, on this thread only. Progress is in n-grams. The bytes do not
// depend on `threads`.
void write(const Trie& trie, const text::Vocabulary& vocabulary, float start_log_prob, Sink sink,
           int threads, Progress& progress);

}  // namespace nextword::ngram::arpa
