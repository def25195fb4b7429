// Progress reports and cancellation for long work.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "base/index.h"

namespace nextword {

// Counts finished work from any thread. Only the thread that made it reports, since Python
// delivers Ctrl-C to that thread alone. A report cancels the work by throwing: from then on,
// advance() throws the same exception on every thread.
class Progress {
 public:
  using Report = std::function<void(Index done)>;

  explicit Progress(Report report = {}) : report_(std::move(report)) {}

  // Call this every millisecond or so; it costs about as much as a cache miss.
  void advance(Index amount);

  // Reports now. For the owning thread only.
  void flush();

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{40};

  Report report_;
  std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point last_report_ = Clock::now();
  std::exception_ptr reason_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<Index> done_ = 0;
};

}  // namespace nextword
