#include <charconv>
#include <deque>

#include "base/errors.h"
#include "bindings/common.h"
#include "text/corpus_builder.h"
#include "text/ids.h"

namespace nextword::bindings {
namespace {

using text::CorpusBuilder;
using text::Vocabulary;
using Tokens = py::typing::Iterable<py::object>;

// The spellings of Python's tokens, which stay valid without the GIL.
class Spellings {
 public:
  // A string as it is; an integer in decimal.
  std::string_view operator()(py::handle token) {
    if (PyUnicode_Check(token.ptr())) {
      return utf8(strings_.emplace_back(py::reinterpret_borrow<py::object>(token)));
    }
    if (!PyIndex_Check(token.ptr()) || PyBool_Check(token.ptr())) {
      throw py::type_error(
          message("a token must be a string or an integer, not ", Py_TYPE(token.ptr())->tp_name));
    }
    const Py_ssize_t number = PyNumber_AsSsize_t(token.ptr(), PyExc_OverflowError);
    if (number == -1 && PyErr_Occurred()) {
      PyErr_Clear();
      return (*this)(py::str(token));
    }
    auto& digits = numbers_.emplace_back();
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
  }

 private:
  std::vector<py::object> strings_;
  std::deque<std::array<char, 20>> numbers_;
};

py::object tokens_of(py::handle sentence) {
  if (py::isinstance<py::array>(sentence)) return sentence.attr("tolist")();
  if (PyBytes_Check(sentence.ptr()) || !py::isinstance<py::iterable>(sentence)) {
    throw py::type_error(message("a sentence must be a string or a list of tokens, not ",
                                 Py_TYPE(sentence.ptr())->tp_name));
  }
  return py::reinterpret_borrow<py::object>(sentence);
}

// Adds sentences until about `limit` tokens are in hand. Returns whether more may follow.
bool add_sentences(CorpusBuilder& builder, const py::typing::Iterator<py::object>& source,
                   Index limit, const OnProgress& on_progress) {
  constexpr Index kBytesPerToken = 6;
  Index tokens = 0;
  Spellings spell;
  std::vector<std::string_view> strings;
  std::vector<CorpusBuilder::Sentence> sentences;
  while (tokens < limit) {
    const auto sentence = py::reinterpret_steal<py::object>(PyIter_Next(source.ptr()));
    if (PyErr_Occurred()) throw py::error_already_set();
    if (!sentence) break;
    const Index begin = std::ssize(strings);
    const bool is_string = PyUnicode_Check(sentence.ptr());
    if (is_string) {
      strings.push_back(spell(sentence));
      tokens += std::ssize(strings.back()) / kBytesPerToken;
    } else {
      for (const py::handle token : tokens_of(sentence)) strings.push_back(spell(token));
    }
    tokens += std::ssize(strings) - begin + 1;
    sentences.push_back(
        {begin, std::ssize(strings), is_string ? CorpusBuilder::kCut : CorpusBuilder::kGiven});
  }
  interruptible(on_progress, [&](Progress& p) { builder.add_sentences(sentences, strings, p); });
  return tokens >= limit;
}

void rewrite(CorpusBuilder& builder, bool given, bool ascii_too,
             const py::typing::Callable<py::typing::List<py::str>(py::str)>& words_of) {
  const auto origin = given ? CorpusBuilder::kGiven : CorpusBuilder::kCut;
  const text::StringTable& tokens = *without_gil([&] { return &builder.distinct_tokens(origin); });
  std::vector<std::string_view> spellings;
  for (WordId id = 0; id < tokens.size(); ++id) {
    const std::string_view token = tokens[id];
    if (text::StringTable::Key(token).is_ascii() && !ascii_too && !token.empty()) continue;
    const py::list words = words_of(token);
    spellings.clear();
    for (const py::handle word : words) spellings.push_back(utf8(word));
    builder.rewrite(origin, id, spellings);
  }
}

std::vector<WordId> mark(const Vocabulary& vocabulary, const Tokens& words) {
  Spellings spell;
  std::vector<WordId> ids;
  for (const py::handle word : words) ids.push_back(vocabulary.marked_id(spell(word)));
  return ids;
}

void bind_vocabulary(py::module_& module) {
  py::class_<Vocabulary>(module, "Vocabulary")
      .def(py::init([](const Tokens& words) {
             Vocabulary vocabulary;
             Spellings spell;
             for (const py::handle word : words) vocabulary.add(spell(word));
             return vocabulary;
           }),
           "words"_a)
      .def_static(
          "from_arrays",
          [](const Array<std::uint8_t>& bytes, const Array<Index>& offsets) {
            const auto* first = reinterpret_cast<const char*>(bytes.data());
            return Vocabulary({first, first + bytes.size()}, as_span(offsets));
          },
          "spellings"_a, "offsets"_a)
      .def("spellings",
           [](const Vocabulary& self) {
             const auto bytes = self.words().bytes();
             const auto* first = reinterpret_cast<const std::uint8_t*>(bytes.data());
             return view_array(std::span(first, bytes.size()), py::cast(&self));
           })
      .def("offsets",
           [](const Vocabulary& self) {
             return view_array(self.words().offsets(), py::cast(&self));
           })
      .def("__len__", &Vocabulary::size)
      .def(
          "word",
          [](const Vocabulary& self, WordId id) {
            text::check_ids({&id, 1}, self.size());
            return self[id];
          },
          "id"_a)
      .def("words",
           [](const Vocabulary& self) {
             py::typing::List<py::str> words;
             for (WordId id = 0; id < self.size(); ++id) words.append(self[id]);
             return words;
           })
      .def(
          "find",
          [](const Vocabulary& self, const py::str& word) { return self.words().find(utf8(word)); },
          "word"_a, "The word's id, or -1.")
      .def(
          "encode",
          [](const Vocabulary& self, const Tokens& words) {
            std::vector<WordId> ids = mark(self, words);
            std::ranges::replace(ids, Vocabulary::kStartMarker, kUnknown);
            return Array<WordId>(std::ssize(ids), ids.data());
          },
          "words"_a)
      .def(
          "encode_sentence",
          [](const Vocabulary& self, const Tokens& words) {
            std::vector<WordId> ids = mark(self, words);
            text::close_sentence(ids, 0);
            return Array<WordId>(std::ssize(ids), ids.data());
          },
          "words"_a)
      .def(
          "mark",
          [](const Vocabulary& self, const Tokens& words) { return to_array(mark(self, words)); },
          "words"_a, "As encode, but `<s>` gets the negative id that close_sentences looks for.")
      .def(
          "ids_of",
          [](const Vocabulary& self, const Vocabulary& other, int threads) {
            return to_array(without_gil([&] { return self.ids_of(other, threads); }));
          },
          "other"_a, "threads"_a)
      .def(
          "subset",
          [](const Vocabulary& self, const Array<WordId>& ids) {
            return self.subset(as_span(ids));
          },
          "ids"_a)
      .def(
          "by_frequency",
          [](const Vocabulary& self, const Array<Index>& counts) {
            return to_array(self.by_frequency(as_span(counts)));
          },
          "counts"_a);
}

void bind_builder(py::module_& module) {
  py::class_<CorpusBuilder>(module, "CorpusBuilder")
      .def(py::init([](bool verbatim, int threads, std::optional<const Vocabulary*> vocabulary,
                       bool keeps_ascii, const Workspace& workspace) {
             return std::make_unique<CorpusBuilder>(verbatim, threads, vocabulary.value_or(nullptr),
                                                    keeps_ascii, workspace);
           }),
           "verbatim"_a, "threads"_a, "vocabulary"_a, "keeps_ascii"_a, "workspace"_a,
           py::keep_alive<1, 4>())
      .def(
          "add_lines",
          [](CorpusBuilder& self, const py::bytes& block, const OnProgress& on_progress) {
            const std::string_view lines = block;
            interruptible(on_progress, [&](Progress& p) { self.add_lines(lines, p); });
          },
          "block"_a, "on_progress"_a)
      .def("add_sentences", &add_sentences, "source"_a, "limit"_a, "on_progress"_a)
      .def("rewrite", &rewrite, "given"_a, "ascii_too"_a, "words_of"_a)
      .def(
          "finish",
          [](CorpusBuilder& self, const std::optional<std::string>& space) {
            auto text = interruptible({}, [&](Progress& p) { return self.finish(space, p); });
            return std::tuple(std::move(text.vocabulary), to_array(std::move(text.counts)),
                              to_array(std::move(text.ids)), to_array(std::move(text.offsets)));
          },
          "space"_a, "Returns the vocabulary, its counts, the ids and the lines' offsets.");
}

}  // namespace

void bind_text(py::module_ module) {
  bind_vocabulary(module);
  bind_builder(module);
  module.def(
      "map_ids",
      [](const Array<WordId>& ids, const Array<WordId>& mapping, int threads) {
        return to_array(
            without_gil([&] { return text::map_ids(as_span(ids), as_span(mapping), threads); }));
      },
      "ids"_a, "mapping"_a, "threads"_a);
  module.def(
      "map_ids_into",
      [](const Array<WordId>& ids, const Array<WordId>& mapping, Array<WordId>& out, int threads) {
        const std::span<WordId> mapped(out.mutable_data(), out.size());
        without_gil([&] { text::map_ids(as_span(ids), as_span(mapping), mapped, threads); });
      },
      "ids"_a, "mapping"_a, "out"_a.noconvert(), "threads"_a);
  module.def(
      "text_buffer",
      [](Index bytes, const Workspace& workspace) {
        return to_array(text::text_buffer<std::uint8_t>(bytes, workspace));
      },
      "size"_a, "workspace"_a, "Uninitialised bytes, which are on disk if they are many.");
  module.def(
      "count_ids",
      [](const Array<WordId>& ids, Index size) {
        return to_array(without_gil([&] { return text::count_ids(as_span(ids), size); }));
      },
      "ids"_a, "vocabulary_size"_a);
  module.def(
      "close_sentences",
      [](const Array<WordId>& ids, const Array<Index>& offsets) {
        auto lines =
            without_gil([&] { return text::close_sentences(as_span(ids), as_span(offsets)); });
        return std::pair(to_array(std::move(lines.ids)), to_array(std::move(lines.offsets)));
      },
      "ids"_a, "offsets"_a);
  module.def(
      "sum_lines",
      [](const Array<float>& values, const Array<Index>& offsets, int threads) {
        return to_array(without_gil(
            [&] { return text::sum_lines(as_span(values), as_span(offsets), threads); }));
      },
      "values"_a, "offsets"_a, "threads"_a);
}

}  // namespace nextword::bindings
