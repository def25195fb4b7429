// Reading an ARPA file. docs/arpa.md lists what is accepted.
#pragma once

#include <span>

#include "base/function_ref.h"
#include "base/progress.h"
#include "ngram/table.h"
#include "text/vocabulary.h"

namespace nextword::ngram::arpa {

struct Model {
  text::Vocabulary vocabulary;  // in the file's order, and not checked to be UTF-8
  Tables tables;
  float start_log_prob = 0;  // that of the 1-gram `<s>`, for which a trie has no place
};

// Puts the file's next bytes into a buffer, and returns how many: fewer than fit only at the end.
using Source = FunctionRef<Index(std::span<char>)>;

// Calls `source` on this thread only. Progress is in bytes. The result does not depend on
// `threads`.
Model read(Source source, int threads, Progress& progress);

}  // namespace nextword::ngram::arpa
