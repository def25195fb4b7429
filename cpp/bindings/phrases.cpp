#include "bindings/common.h"
#include "text/spelling.h"
#include "vectors/phrase_counts.h"
#include "vectors/phrase_table.h"

namespace nextword::bindings {

void bind_phrases(py::module_ module) {
  using vectors::PhraseTable;
  module.def(
      "count_phrases",
      [](const Array<WordId>& ids, const Array<bool>& is_connector, Index min_count, int threads,
         const OnProgress& on_progress) {
        auto found = interruptible(on_progress, [&](Progress& progress) {
          return vectors::count_phrases(as_span(ids), as_span(is_connector), min_count, threads,
                                        progress);
        });
        return std::tuple(to_array(std::move(found.ids)), to_array(std::move(found.offsets)),
                          to_array(std::move(found.counts)), found.distinct);
      },
      "ids"_a, "is_connector"_a, "min_count"_a, "threads"_a, "on_progress"_a,
      "Returns the candidates' ids, offsets and counts, and how many there are of any count.");
  py::class_<PhraseTable>(module, "PhraseTable")
      .def(py::init([](const Array<WordId>& ids, const Array<Index>& offsets, Index words) {
             return PhraseTable(as_span(ids), as_span(offsets), words);
           }),
           "ids"_a, "offsets"_a, "words"_a)
      .def(
          "join",
          [](const PhraseTable& self, const Array<WordId>& text, const Array<WordId>& known,
             const Array<WordId>& joined, int threads) {
            return to_array(without_gil([&] {
              return self.join(as_span(text), as_span(known), as_span(joined), threads);
            }));
          },
          "text"_a, "known"_a, "joined"_a, "threads"_a);
  module.def(
      "spell_lines",
      [](const Array<WordId>& ids, const Array<Index>& offsets, const text::Vocabulary& vocabulary,
         int threads) {
        const Buffer<char> lines = without_gil(
            [&] { return text::spell_lines(as_span(ids), as_span(offsets), vocabulary, threads); });
        return py::bytes(lines.data(), lines.size());
      },
      "ids"_a, "offsets"_a, "vocabulary"_a, "threads"_a);
}

}  // namespace nextword::bindings
