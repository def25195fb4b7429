#include "base/parallel.h"

#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <limits>

#include "base/crowding.h"
#include "base/errors.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace nextword {
namespace {

constexpr int kMaxThreads = 4096;

bool in_forked_child = false;
const int fork_handler = pthread_atfork(nullptr, nullptr, [] { in_forked_child = true; });

// Marks the thread as a worker, even in a team of one, which OpenMP does not count as parallel.
struct Working {
  Working() { now = true; }
  ~Working() { now = false; }
  static inline thread_local bool now = false;
};

// Arithmetic on denormals is up to a hundred times slower, and decaying gradients produce them.
class FlushDenormals {
 public:
  FlushDenormals() : saved_(read()) {
    if (~saved_ & kFlags) write(saved_ | kFlags);
  }
  ~FlushDenormals() {
    if (~saved_ & kFlags) write(saved_);
  }

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t kFlags = 0x8040;  // MXCSR: flush to zero, denormals are zero
  static std::uint64_t read() { return _mm_getcsr(); }
  static void write(std::uint64_t flags) { _mm_setcsr(static_cast<unsigned>(flags)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t kFlags = 1 << 24;  // FPCR: flush to zero
  static std::uint64_t read() {
    std::uint64_t flags;
    asm volatile("mrs %0, fpcr" : "=r"(flags));
    return flags;
  }
  static void write(std::uint64_t flags) { asm volatile("msr fpcr, %0" : : "r"(flags)); }
#else
  static constexpr std::uint64_t kFlags = 0;
  static std::uint64_t read() { return 0; }
  static void write(std::uint64_t) {}
#endif
  std::uint64_t saved_;
};

// The cores' worth of time that the container may use. "max" and -1 both mean no limit.
Index cgroup_quota() {
  Index quota = 0, period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? ceil_div(quota, period) : std::numeric_limits<Index>::max();
}

Index own_cores() {
  const Index cores = std::min<Index>(cgroup_quota(), sysconf(_SC_NPROCESSORS_ONLN));
  return std::max<Index>(cores / local_ranks(), 1);
}

// Runs body(worker, team size) on each worker. Callers ask for all their workers even when only
// some have work, because libgomp ends and restarts threads whenever the team's size changes.
void run_team(int workers, FunctionRef<void(int, int)> body) {
  if (workers == 1) {
    const FlushDenormals flush;
    return body(0, 1);
  }
  std::exception_ptr error;
  std::atomic_flag failed;
#pragma omp parallel num_threads(workers)
  {
    const FlushDenormals flush;
    try {
      body(omp_get_thread_num(), omp_get_num_threads());
    } catch (...) {
      if (!failed.test_and_set()) error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace

Index local_ranks() {
  for (const char* name : {"MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE"}) {
    if (const char* value = std::getenv(name)) return std::max(std::atoi(value), 1);
  }
  return 1;
}

int default_threads() {
  static const Index quota = std::getenv("OMP_NUM_THREADS") != nullptr ? kMaxThreads : own_cores();
  return static_cast<int>(std::min<Index>({omp_get_max_threads(), quota, kMaxThreads}));
}

int worker_count(int threads) {
  require(threads >= 0 && threads <= kMaxThreads, "threads is ", threads, "; the limit is ",
          kMaxThreads);
  if (in_forked_child || Working::now || omp_in_parallel()) return 1;
  return threads == 0 ? default_threads() : threads;
}

void parallel_for(Index count, Index grain, int threads, FunctionRef<void(Index, Index)> body) {
  if (count <= 0) return;
  const Index most_ranges = std::max<Index>(count / std::max<Index>(grain, 1), 1);
  const int workers = most_ranges == 1 ? 1 : worker_count(threads);
  if (workers == 1) return run_team(1, [&](int, int) { body(0, count); });

  // A smaller team takes the same ranges in turn, so no result depends on the machine's load.
  thread_local Crowding crowding;
  const Index ranges = std::min<Index>(most_ranges, workers);
  const auto start = Crowding::Clock::now();
  std::atomic<bool> late = false;
  run_team(crowding.team(workers, start), [&](int thread, int team) {
    if (thread > 0 && Crowding::Clock::now() - start > Crowding::kLate) late = true;
    const Working working;
    for (Index i = thread; i < ranges; i += team)
      body(count * i / ranges, count * (i + 1) / ranges);
  });
  if (late) crowding.note_late(Crowding::Clock::now());
}

void parallel_tasks(Index count, int threads, FunctionRef<void(Index, int)> body) {
  std::atomic<Index> next = 0;
  run_team(count <= 1 ? 1 : worker_count(threads), [&](int worker, int) {
    try {
      for (Index task; (task = next.fetch_add(1, std::memory_order_relaxed)) < count;) {
        body(task, worker);
      }
    } catch (...) {
      next = count;
      throw;
    }
  });
}

}  // namespace nextword
