#include "bindings/ngram.h"
#include "ngram/arpa/reader.h"
#include "ngram/arpa/writer.h"

namespace nextword::bindings {
namespace {

// A stream's `readinto` or `write`. It must not keep the memory that it is lent.
using Transfer = py::typing::Callable<py::int_(py::memoryview)>;

// A message may quote bytes of the file that are not UTF-8.
[[noreturn]] void raise_escaped(std::string_view text) {
  const py::object escaped = py::bytes(text).attr("decode")("utf-8", "backslashreplace");
  py::set_error(PyExc_ValueError, escaped);
  throw py::error_already_set();
}

auto read(const Transfer& readinto, int threads, const OnProgress& on_progress) try {
  const auto source = [&](std::span<char> room) {
    const py::gil_scoped_acquire gil;
    Index size = 0;
    for (Index more = 1; more > 0 && size < std::ssize(room); size += more) {
      more = readinto(py::memoryview::from_memory(&room[size], room.size() - size)).cast<Index>();
    }
    return size;
  };
  ngram::arpa::Model model = interruptible(on_progress, [&](Progress& progress) {
    return ngram::arpa::read(source, threads, progress);
  });
  return std::tuple(std::move(model.vocabulary), to_trie(std::move(model.tables), threads),
                    model.start_log_prob);
} catch (const std::invalid_argument& error) {
  raise_escaped(error.what());
}

void write(const OwnedTrie& trie, const text::Vocabulary& vocabulary, float start_log_prob,
           const Transfer& write_all, int threads, const OnProgress& on_progress) try {
  const auto sink = [&](std::string_view bytes) {
    const py::gil_scoped_acquire gil;
    py::handle{write_all}(py::memoryview::from_memory(bytes));
  };
  interruptible(on_progress, [&](Progress& progress) {
    ngram::arpa::write(trie, vocabulary, start_log_prob, sink, threads, progress);
  });
} catch (const std::invalid_argument& error) {
  raise_escaped(error.what());
}

}  // namespace

void bind_arpa(py::module_ module) {
  module.def("read", &read, "readinto"_a, "threads"_a, "on_progress"_a,
             "Returns the vocabulary, the trie, and the log probability of the 1-gram `<s>`.");
  module.def("write", &write, "trie"_a, "vocabulary"_a, "start_log_prob"_a, "write"_a, "threads"_a,
             "on_progress"_a);
}

}  // namespace nextword::bindings
