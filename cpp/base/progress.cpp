#include "base/progress.h"

namespace nextword {

void Progress::advance(Index amount) {
  done_.fetch_add(amount, std::memory_order_relaxed);
  if (cancelled_.load(std::memory_order_acquire)) std::rethrow_exception(reason_);
  if (std::this_thread::get_id() == owner_ && Clock::now() - last_report_ >= kInterval) flush();
}

void Progress::flush() {
  if (!report_) return;
  try {
    report_(done_.load(std::memory_order_relaxed));
  } catch (...) {
    reason_ = std::current_exception();
    cancelled_.store(true, std::memory_order_release);
    throw;
  }
  last_report_ = Clock::now();
}

}  // namespace nextword
