#include "vectors/text_format.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/errors.h"
#include "base/parallel.h"

namespace nextword::vectors {
namespace {

constexpr Index kLinesPerTask = 256;

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// Removes the last field from trimmed text, and returns it.
std::string_view pop_field(std::string_view& text) {
  std::size_t start = text.size();
  while (start > 0 && !is_space(text[start - 1])) --start;
  const std::string_view field = text.substr(start);
  text = trimmed(text.substr(0, start));
  return field;
}

// Returns the end of a finite number, or null. It reads through a double, for which a number too
// small for a float is no error.
const char* read_number(const char* first, const char* last, float& value) {
  double wide = 0;
  const auto [end, error] = std::from_chars(first, last, wide);
  value = static_cast<float>(wide);
  return error == std::errc{} && std::isfinite(value) ? end : nullptr;
}

bool parse_number(std::string_view field, float& value) {
  if (field.starts_with('+')) field.remove_prefix(1);
  const char* const last = field.data() + field.size();
  return read_number(field.data(), last, value) == last;
}

// The usual line, in one pass: a word without spaces, and one space before each number. If it is
// one, this leaves the word in `line`.
bool parse_plain_line(std::string_view& line, std::span<float> values) {
  const char *const end = line.data() + line.size(), *at = std::find_if(line.data(), end, is_space);
  const std::string_view word(line.data(), at);
  for (float& value : values) {
    if (at == end || !is_space(*at) || !(at = read_number(at + 1, end, value))) return false;
  }
  if (at == end) line = word;
  return at == end;
}

// Any line, from its end. Leaves the word in `line`. Returns what is wrong, if anything.
std::string parse_line(std::string_view& line, std::span<float> values) {
  if (parse_plain_line(line, values)) return {};
  const Index dim = std::ssize(values);
  for (Index found = 0; found < dim; ++found) {
    const std::string_view field = pop_field(line);
    if (line.empty()) {
      return message("has ", found, " numbers after its first field, where ", dim, " are expected");
    }
    if (!parse_number(field, values[dim - 1 - found])) {
      return message("has '", field, "' in place of a finite number");
    }
  }
  // "route 66" could be a word, but "route 0.66" is a word and one number too many.
  std::string_view rest = line;
  const std::string_view field = pop_field(rest);
  const bool only_digits = field.find_first_not_of("0123456789") == field.npos;
  if (float extra; !rest.empty() && !only_digits && parse_number(field, extra)) {
    return message("has more than the ", dim, " numbers that are expected");
  }
  return {};
}

}  // namespace

ParsedLines parse_lines(std::string_view text, Index dim, Index limit, Index first_line) {
  require(dim >= 1, "dim is ", dim, "; it must be positive");
  std::vector<std::string_view> lines;
  std::vector<Index> line_numbers;
  for (Index number = first_line; !text.empty() && std::ssize(lines) < limit; ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    const std::string_view line = trimmed(text.substr(0, end - (text[end - 1] == '\n')));
    text.remove_prefix(end);
    if (line.empty()) continue;
    require(std::ssize(line) > dim, "line ", number, " is too short for a word and ", dim,
            " numbers");
    lines.push_back(line);
    line_numbers.push_back(number);
  }

  const Index count = std::ssize(lines);
  Buffer<float> values(count * dim);
  std::vector<std::string> faults(count);
  parallel_for(count, kLinesPerTask, default_threads(), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      faults[i] = parse_line(lines[i], {&values[i * dim], static_cast<std::size_t>(dim)});
    }
  });
  for (Index i = 0; i < count; ++i) {
    require(faults[i].empty(), "line ", line_numbers[i], " ", faults[i]);
  }
  return {std::move(lines), std::move(values)};
}

std::string format_lines(std::span<const std::string_view> words, std::span<const float> values,
                         Index dim) {
  const Index count = std::ssize(words);
  require(count * dim == std::ssize(values), count, " words of ", dim, " numbers cannot have ",
          values.size(), " in all");
  std::vector<std::string> parts(ceil_div(count, kLinesPerTask));
  parallel_tasks(std::ssize(parts), default_threads(), [&](Index task, int) {
    std::string part;
    char field[32] = " ";
    for (Index i = task * kLinesPerTask; i < std::min(count, (task + 1) * kLinesPerTask); ++i) {
      part += words[i];
      for (const float value : values.subspan(i * dim, dim)) {
        part.append(field, std::to_chars(field + 1, std::end(field), value).ptr);
      }
      part += '\n';
    }
    parts[task] = std::move(part);
  });
  std::string text;
  for (const std::string& part : parts) text += part;
  return text;
}

}  // namespace nextword::vectors
