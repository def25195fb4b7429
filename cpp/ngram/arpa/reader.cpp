#include "ngram/arpa/reader.h"

#include "ngram/arpa/overlap.h"
#include "ngram/arpa/sections.h"

namespace nextword::ngram::arpa {
namespace {

constexpr Index kTaskBytes = 128 << 10, kTasksPerWorker = 16, kSmallestBlock = 8 << 20;

// Past this, a file without \data\ is refused unread.
constexpr Index kLongestPreamble = 1 << 20;

// A line without blanks and in lower case: the form in which markers are compared.
std::string squeezed(std::string_view line) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  std::string marker;
  for (const char c : line) {
    if (!ends_field(c)) marker += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return marker;
}

// The length of the lines before the first that starts with a backslash.
std::size_t before_marker(std::string_view text) {
  for (std::size_t at = 0; (at = text.find('\\', at)) != text.npos; ++at) {
    std::size_t start = at;
    while (start > 0 && is_blank(text[start - 1])) --start;
    if (start == 0 || text[start - 1] == '\n') return start;
  }
  return text.size();
}

// Follows the file's outline: any text, \data\, the counts, a section for each order, and \end\.
class Outline {
 public:
  explicit Outline(int threads) : threads_(threads) {}

  // Takes whole lines, and calls transfer() meanwhile.
  void take(std::string_view text, FunctionRef<void()> transfer) {
    bool transferred = false;
    const auto once = [&] {
      if (!std::exchange(transferred, true)) transfer();
    };
    while (!text.empty() && part_ != Part::kEnd) {
      std::size_t length = part_ == Part::kSections ? before_marker(text) : 0;
      if (length > 0) {
        take_ngrams(text.substr(0, length), once);
      } else {
        length = text.find('\n') + 1;
        take_line(text.substr(0, length - 1));
      }
      text.remove_prefix(length);
    }
    once();
  }

  // Takes what follows the last line feed.
  Model finish(std::string_view rest, Progress& progress) {
    if (part_ == Part::kSections && squeezed(rest) == "\\end\\") take_line(rest);
    if (part_ == Part::kEnd) return sections_->finish(progress);
    require(part_ != Part::kPreamble, kNotArpa);
    fail("line ", line_ - rest.empty(), ": the file ends here, ",
         sections_ ? message("in the ", sections_->n(), "-grams") : "in its header",
         ", with no \\end\\; it is cut short, so get or write it again");
  }

  // For a line that is longer than a block.
  void refuse_long_line() const {
    require(part_ != Part::kPreamble, kNotArpa);
    refuse("this line has no end, so the file is damaged");
  }

 private:
  enum class Part { kPreamble, kCounts, kSections, kEnd };
  static constexpr std::string_view kNotArpa =
      "this is no model file, nor an ARPA file, which has a line with \\data\\ near its top";

  template <typename... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail("line ", line_, ": ", parts...);
  }

  void take_line(std::string_view line) {
    const std::string marker = squeezed(line);
    if (part_ == Part::kPreamble) {
      if (line_ == 1 && (marker == "iarpa" || marker.starts_with("qarpa"))) {
        refuse("this is IRSTLM's own format; make ARPA from it with `compile-lm --text=yes`");
      }
      if (marker == "\\data\\") part_ = Part::kCounts;
      require((preamble_ += std::ssize(line) + 1) <= kLongestPreamble, kNotArpa);
    } else if (part_ == Part::kSections) {
      end_section(marker, line);
    } else if (marker == "\\1-grams:" && !counts_.empty()) {
      sections_.emplace(static_cast<int>(counts_.size()), threads_);
      part_ = Part::kSections;
    } else if (!marker.empty()) {
      take_count(marker, line);
    }
    ++line_;
  }

  void take_count(std::string_view marker, std::string_view line) {
    const std::string expected = message("ngram", counts_.size() + 1, "=");
    const char* const end = marker.data() + marker.size();
    std::uint64_t count = 0;
    const auto parses = [&] {
      const auto [stop, error] = std::from_chars(marker.data() + expected.size(), end, count);
      return error == std::errc{} && stop == end;
    };
    if (!marker.starts_with(expected) || !parses()) {
      refuse("found ", quoted(line), " in place of 'ngram ", counts_.size() + 1, "=COUNT'",
             counts_.empty() ? "" : " or \\1-grams:");
    }
    if (counts_.size() == kMaxOrder) refuse("the order is above the limit of ", kMaxOrder);
    if (count >= kNoNode) refuse(count, " n-grams of one order; the limit is ", kNoNode - 1);
    counts_.push_back(static_cast<Index>(count));
  }

  // A section of no n-grams may be left out.
  void end_section(std::string_view marker, std::string_view line) {
    for (std::string expected; marker != expected;) {
      const int n = sections_->n();
      const bool is_last = n == std::ssize(counts_);
      expected = is_last ? "\\end\\" : message("\\", n + 1, "-grams:");
      if (marker != expected && (is_last || counts_[n] > 0)) {
        refuse("found ", quoted(line), " in place of ", expected);
      }
      if (ngrams_ != counts_[n - 1]) {
        refuse("the ", n, "-grams end here after ", ngrams_, ", but the header has 'ngram ", n, "=",
               counts_[n - 1], "'; if no line was lost, correct the header");
      }
      sections_->end_section();
      ngrams_ = 0;
      if (is_last) part_ = Part::kEnd;
    }
  }

  void take_ngrams(std::string_view text, FunctionRef<void()> transfer) {
    const Index tasks = sections_->n() == 1 ? 1 : ceil_div(std::ssize(text), kTaskBytes);
    const auto start = [&](Index task) {
      return task == tasks ? text.size() : task == 0 ? 0 : text.find('\n', task * kTaskBytes) + 1;
    };
    std::vector<Tally> tallies(tasks);
    std::vector<std::optional<Fault>> faults(tasks);
    parallel_beside(transfer, tasks, threads_, [&](Index t, int worker) {
      try {
        tallies[t] = sections_->read(text.substr(start(t), start(t + 1) - start(t)), worker);
      } catch (const Fault& fault) {
        faults[t] = fault;
      }
    });
    for (Index t = 0; t < tasks; ++t) {
      if (faults[t]) {
        line_ += std::count(text.data() + start(t), faults[t]->where, '\n');
        refuse(faults[t]->problem);
      }
      line_ += tallies[t].lines;
      ngrams_ += tallies[t].ngrams;
    }
  }

  int threads_;
  Part part_ = Part::kPreamble;
  Index line_ = 1, preamble_ = 0;
  std::vector<Index> counts_;  // as the header has them
  Index ngrams_ = 0;           // so far in this section
  std::optional<Sections> sections_;
};

}  // namespace

// While one block is parsed the next is read, after the unfinished line that it continues.
Model read(Source source, int threads, Progress& progress) {
  const Index room = std::max(kSmallestBlock, worker_count(threads) * kTasksPerWorker * kTaskBytes);
  Buffer<char> block(room + kPadding), next(room + kPadding);
  Outline outline(threads);
  for (Index size = source({block.data(), block.data() + room});; std::swap(block, next)) {
    std::fill_n(&block[size], kPadding, '\0');
    const std::string_view text(block.data(), size);
    const std::string_view lines = text.substr(0, text.rfind('\n') + 1);
    const std::string_view rest = text.substr(lines.size());
    const bool is_last = size < room;
    if (lines.empty() && !is_last) outline.refuse_long_line();
    outline.take(lines, [&] {
      if (is_last) return;
      size = std::ssize(rest) + source({std::ranges::copy(rest, next.data()).out, &next[room]});
    });
    progress.advance(std::ssize(lines));
    if (is_last) return outline.finish(rest, progress);
  }
}

}  // namespace nextword::ngram::arpa
