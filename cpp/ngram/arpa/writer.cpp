#include "ngram/arpa/writer.h"

#include "ngram/arpa/lines.h"
#include "ngram/arpa/overlap.h"
#include "ngram/arpa/paths.h"

namespace nextword::ngram::arpa {
namespace {

using text::Vocabulary;

constexpr Index kLinesPerTask = 8192, kTasksPerWorker = 8;

// Words by symbol, with `<s>` after them. A short word is copied with one move of fixed size.
class Spellings {
 public:
  Spellings(const Alphabet& alphabet, const Vocabulary& vocabulary) : slots_(alphabet.size() + 1) {
    for (const WordId id : alphabet.words()) add(vocabulary[id]);
    add(Vocabulary::kStartWord);
  }

  Symbol start() const { return static_cast<Symbol>(slots_.size() - 1); }

  // The most bytes that copy() touches.
  Index room(Symbol symbol) const {
    return slots_[symbol].length == kLong ? std::ssize(words_[symbol]) : sizeof(Slot);
  }

  char* copy(Symbol symbol, char* out) const {
    const Slot& slot = slots_[symbol];
    if (slot.length == kLong) [[unlikely]] {
      return std::ranges::copy(words_[symbol], out).out;
    }
    std::memcpy(out, &slot, sizeof(Slot));
    return out + slot.length;
  }

 private:
  struct Slot {
    char bytes[15];
    std::uint8_t length;
  };
  static constexpr std::uint8_t kLong = sizeof(Slot);

  void add(std::string_view word) {
    require(!word.empty() && std::ranges::none_of(word, ends_field), "the word ", quoted(word),
            " cannot stand in an ARPA file, where white space parts words; replace it in the text");
    Slot& slot = slots_[std::ssize(words_)] = {};
    slot.length = static_cast<std::uint8_t>(std::min<std::size_t>(word.size(), kLong));
    word.copy(slot.bytes, sizeof(slot.bytes));
    words_.push_back(word);
  }

  Buffer<Slot> slots_;
  std::vector<std::string_view> words_;
};

// The text of some lines.
struct alignas(kCacheLine) Piece {
  std::string_view text() const { return {bytes.data(), bytes.data() + size}; }

  std::vector<Symbol> rows;
  Buffer<char> bytes;
  Index size = 0;
};

class Formatter {
 public:
  Formatter(const Trie& trie, const Vocabulary& vocabulary, float start_log_prob)
      : alphabet_(trie.alphabet()), spellings_(alphabet_, vocabulary), start_(start_log_prob) {
    for (int n = 1; n <= trie.order(); ++n) levels_.push_back(trie.level(n));
  }

  // Unigrams go in the order of their ids, so that reading gives the same vocabulary.
  void unigrams(Range ids, Piece& piece) const {
    const Level& level = levels_[0];
    piece.rows.assign(&alphabet_.symbols()[ids.begin], alphabet_.symbols().data() + ids.end);
    char* out = make_room(piece, ids.size());
    for (const Symbol& symbol : piece.rows) {
      float backoff = level.has_children() ? level.backoff(symbol) : 0;
      if (symbol == alphabet_.boundary()) {
        const Symbol start = spellings_.start();
        out = end_line(start_line(start_, {&start, 1}, out), std::exchange(backoff, 0));
      }
      out = end_line(start_line(level.log_prob(symbol), {&symbol, 1}, out), backoff);
    }
    piece.size = out - piece.bytes.data();
  }

  void ngrams(int n, Range nodes, Piece& piece) const {
    const Level level = levels_[n - 1];
    spell(std::span(levels_).first(n), nodes, piece.rows);
    char* out = make_room(piece, nodes.size());
    for (Index node = nodes.begin; node < nodes.end; ++node) {
      const std::span<Symbol> row(&piece.rows[(node - nodes.begin) * n], n);
      if (row[0] == alphabet_.boundary()) row[0] = spellings_.start();
      out = start_line(level.log_prob(node), row, out);
      if (level.has_children()) {
        out = end_line(out, level.backoff(node));
      } else {
        *out++ = '\n';
      }
    }
    piece.size = out - piece.bytes.data();
  }

 private:
  // It also brings the words into cache, many at a time.
  char* make_room(Piece& piece, Index lines) const {
    Index room = (lines + 2) * 2 * (kNumberBytes + 1);  // with a line for `<s>`
    for (const Symbol symbol : piece.rows) room += spellings_.room(symbol) + 1;
    if (room > piece.bytes.size()) piece.bytes = Buffer<char>(room + room / 2);
    return piece.bytes.data();
  }

  // KenLM refuses a probability above 1, which rounding can give.
  char* start_line(float log_prob, std::span<const Symbol> symbols, char* out) const {
    out = format_logarithm(std::min(log_prob, 0.0f), out);
    for (char before = '\t'; const Symbol symbol : symbols) {
      *out = std::exchange(before, ' ');
      out = spellings_.copy(symbol, out + 1);
    }
    return out;
  }

  static char* end_line(char* out, float backoff) {
    *out = '\t';
    out = format_logarithm(backoff, out + 1);
    *out = '\n';
    return out + 1;
  }

  const Alphabet& alphabet_;
  Spellings spellings_;
  float start_;
  std::vector<Level> levels_;
};

}  // namespace

// While one wave of pieces is formatted, the one before it is written.
void write(const Trie& trie, const Vocabulary& vocabulary, float start_log_prob, Sink sink,
           int threads, Progress& progress) {
  require(vocabulary.size() == trie.alphabet().size(), "a vocabulary of ", vocabulary.size(),
          " words for a model of ", trie.alphabet().size());
  const Formatter formatter(trie, vocabulary, start_log_prob);
  const int order = std::max(trie.order(), 2);  // KenLM reads no file without a bigram section
  const auto size = [&](int n) { return n <= trie.order() ? trie.level(n).size() : 0; };
  sink("\\data\\\n");
  for (int n = 1; n <= order; ++n) sink(message("ngram ", n, "=", size(n) + (n == 1), "\n"));

  const Index wave = worker_count(threads) * kTasksPerWorker;
  std::vector<Piece> pieces(2 * wave);
  for (int n = 1; n <= order; ++n) {
    sink(message("\n\\", n, "-grams:\n"));
    const Index tasks = ceil_div(size(n), kLinesPerTask);
    for (Index first = 0; first < tasks + wave; first += wave) {
      const auto write_last_wave = [&] {
        for (Index t = std::max<Index>(first - wave, 0); t < std::min(first, tasks); ++t) {
          sink(pieces[t % (2 * wave)].text());
        }
      };
      const Index count = std::clamp<Index>(tasks - first, 0, wave);
      parallel_beside(write_last_wave, count, threads, [&](Index i, int) {
        const Index t = first + i;
        const Range lines{t * kLinesPerTask, std::min(size(n), (t + 1) * kLinesPerTask)};
        Piece& piece = pieces[t % (2 * wave)];
        n == 1 ? formatter.unigrams(lines, piece) : formatter.ngrams(n, lines, piece);
        progress.advance(lines.size());
      });
      progress.advance(0);
    }
  }
  sink("\n\\end\\\n");
}

}  // namespace nextword::ngram::arpa
