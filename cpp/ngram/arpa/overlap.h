#pragma once

#include <utility>

#include "base/parallel.h"

namespace nextword::ngram::arpa {

// parallel_tasks, during which the calling thread first does transfer(). A file's reads and writes
// so overlap the work with no extra thread, on the one thread that Ctrl-C can wake.
inline void parallel_beside(FunctionRef<void()> transfer, Index count, int threads,
                            FunctionRef<void(Index, int)> body) {
  bool pending = true;
  parallel_tasks(count + 1, threads, [&](Index task, int worker) {
    if (task > 0) body(task - 1, worker);
    if (worker == 0 && std::exchange(pending, false)) transfer();
  });
  if (pending) transfer();
}

}  // namespace nextword::ngram::arpa
