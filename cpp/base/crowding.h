// Whether other programs are keeping our threads off the cores.
//
// OpenMP's threads spin while they wait for each other. If one has no core, a loop of microseconds
// lasts for the scheduler's whole time slice, and fewer threads would be far quicker.
#pragma once

#include <algorithm>
#include <chrono>

namespace nextword {

class Crowding {
 public:
  using Clock = std::chrono::steady_clock;

  // Longer than waking a thread takes, and shorter than a time slice.
  static constexpr std::chrono::microseconds kLate{700};

  // How many threads to start for this many workers.
  int team(int workers, Clock::time_point now) {
    if (now > retry_at_) halvings_ = 0;
    return std::max(workers >> halvings_, 1);
  }

  // A thread came late to its loop. Once is chance; several times in a row, the team is halved.
  void note_late(Clock::time_point now) {
    if (now > window_end_) window_end_ = now + kWindow, late_ = 0;
    if (++late_ < kPatience) return;
    ++halvings_, late_ = 0;
    retry_at_ = now + kPause;
  }

 private:
  static constexpr int kPatience = 4;
  static constexpr std::chrono::milliseconds kWindow{50}, kPause{400};

  int late_ = 0, halvings_ = 0;
  Clock::time_point window_end_, retry_at_;
};

}  // namespace nextword
