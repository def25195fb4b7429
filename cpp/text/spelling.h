// From ids back to text.
#pragma once

#include <span>

#include "base/buffer.h"
#include "text/vocabulary.h"

namespace nextword::text {

// Each line's words, with spaces between them and a line feed in place of `</s>`.
Buffer<char> spell_lines(std::span<const WordId> ids, std::span<const Index> offsets,
                         const Vocabulary& vocabulary, int threads);

}  // namespace nextword::text
