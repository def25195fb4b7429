#pragma once

#include "base/store.h"
#include "ngram/parts.h"
#include "ngram/parts/division.h"
#include "ngram/parts/ranks.h"

namespace nextword::ngram {

// Where one rank works on its parts. Half of the memory is for the parts in hand, and a quarter
// for what is put aside.
class Site {
 public:
  Site(const Job& job, const Division& division, const Workspace& workspace, const Ranks& ranks);

  Range own_parts() const { return division.parts(ranks.rank); }

  // Calls body(part) for each of them, on as many threads as there is memory for. A part too large
  // for a thread's share works on disk. That is one common word, whose arrays are all used in
  // order.
  void for_each_part(FunctionRef<void(Index)> body) const;

  // For arrays of so many bytes that are used outside for_each_part().
  OnDisk room_for(Index bytes) const { return {bytes > workspace_.memory / 2, workspace_.folder}; }

  template <typename T>
  Stored<T> put_aside(Buffer<T> values) {
    return {store_, std::move(values)};
  }

  const Division& division;
  const Ranks& ranks;

 private:
  Index working_bytes(Index tokens) const;

  const Job& job_;
  const Workspace& workspace_;
  Store store_;
};

}  // namespace nextword::ngram
