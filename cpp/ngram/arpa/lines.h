// The line of one n-gram: a log probability, the words, and perhaps a back-off.
//
// Every text given to these functions ends with a line feed, and kPadding more bytes can be read.
#pragma once

#include <limits>
#include <string>
#include <string_view>

#include "base/errors.h"
#include "ngram/arpa/numbers.h"
#include "text/split.h"

namespace nextword::ngram::arpa {

inline constexpr Index kPadding = 128;

// What is wrong, and a byte of the line where it is.
struct Fault {
  const char* where;
  std::string problem;
};

// The start of a text, for a message.
inline std::string quoted(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string start(text.substr(0, kLongest));
  std::ranges::replace_if(start, [](unsigned char c) { return c < ' '; }, ' ');
  return message("'", start, text.size() > kLongest ? "...'" : "'");
}

inline bool is_blank(char c) { return (c == ' ') | (c == '\t') | (c == '\r'); }
inline bool ends_field(char c) { return is_blank(c) | (c == '\n'); }

struct Weights {
  float log_prob, backoff;
};

// Reads the lines of a section one after another.
class LineReader {
 public:
  LineReader(std::string_view text, int n)
      : at_(text.data()), end_(text.data() + text.size()), n_(n) {}

  // Moves to the next line that is not blank, and returns whether there is one.
  bool next_line() {
    for (; at_ < end_ && ends_field(*at_); ++at_) lines_ += *at_ == '\n';
    return at_ < end_;
  }

  // Reads that line, calling on_word(place, word) for each word.
  template <typename OnWord>
  Weights read(const OnWord& on_word) {
    // Rounding can leave a probability of 1 just above it.
    constexpr float kHighest = 1e-3f;
    const std::string_view first = field();
    Weights weights{parse_logarithm(first), 0};
    if (!(weights.log_prob <= kHighest)) refuse(first, "a log probability, which is at most 0");
    for (int place = 0; place < n_; ++place) {
      const std::string_view word = field();
      if (word.empty()) refuse_length("fewer");
      on_word(place, word);
    }
    if (const std::string_view last = field(); !last.empty()) {
      weights.backoff = parse_logarithm(last);
      if (!(weights.backoff < std::numeric_limits<float>::infinity())) {
        refuse(last, "a back-off or the line's end");
      }
      if (!field().empty()) refuse_length("more");
    }
    ++at_, ++lines_;
    return weights;
  }

  // The line feeds passed.
  Index lines() const { return lines_; }

 private:
  // The next field of this line; empty at its end.
  std::string_view field() {
    if (*at_ == '\n') return {at_, 0};
    at_ += is_blank(*at_);
    while (is_blank(*at_)) [[unlikely]] {
      ++at_;
    }
    const char* const start = at_;
    while (!ends_field(*(at_ = text::find_low_byte(at_, end_ + kPadding)))) [[unlikely]] {
      ++at_;
    }
    return {start, at_};
  }

  [[noreturn, gnu::cold]] static void refuse(std::string_view found, const char* expected) {
    throw Fault{found.data(), message("found ", quoted(found), " in place of ", expected)};
  }

  [[noreturn, gnu::cold]] void refuse_length(const char* than) const {
    throw Fault{at_, message("this line has ", than, " fields than a ", n_, "-gram's: a number, ",
                             n_, n_ == 1 ? " word" : " words", " and perhaps a back-off")};
  }

  const char* at_;
  const char* end_;
  int n_;
  Index lines_ = 0;
};

}  // namespace nextword::ngram::arpa
