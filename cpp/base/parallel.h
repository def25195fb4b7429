// The only way to start threads.
//
// Both loops run serially when the work is small, when nested, and in a forked child (where
// libgomp would hang). They flush denormals to zero while they run, and rethrow the first
// exception on the calling thread. A `threads` of 0 means default_threads().
#pragma once

#include "base/function_ref.h"
#include "base/index.h"

namespace nextword {

// The ranks that an MPI launcher started on this machine, which must divide its cores and memory.
Index local_ranks();

// OMP_NUM_THREADS if it is set; otherwise the cores that affinity and the cgroup quota allow,
// divided among the MPI ranks on this machine.
int default_threads();

// The number of workers that a loop started here would have: the size of per-worker scratch.
int worker_count(int threads);

// Calls body(begin, end) on at most one range per worker, each of at least `grain` items. Equal
// calls give a worker the same range, which keeps its data in that core's cache. While other
// programs hold the cores, fewer threads share those ranges.
void parallel_for(Index count, Index grain, int threads, FunctionRef<void(Index, Index)> body);

// Calls body(task, worker) for each task, handing them out in order to whichever worker is free.
// After an exception no further task starts.
void parallel_tasks(Index count, int threads, FunctionRef<void(Index, int)> body);

}  // namespace nextword
