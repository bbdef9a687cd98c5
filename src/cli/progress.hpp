// What a long run says on standard error while it works.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "core/portable.hpp"

namespace scoresweep::detail {

/// The state of a run, as one line.
struct Status {
  std::string phase;
  Index rows = 0;
  std::optional<double> share;
  double seconds = 0;  ///< Since the phase began.

  std::string line(bool with_bar) const;
};

/// On a terminal, a bar that is redrawn; in a log, a plain line now and then. A short run prints nothing.
class Progress {
 public:
  explicit Progress(bool shown);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { finish(); }

  void begin(std::string phase);
  void advance(Index rows, std::optional<double> share);
  /// Clears the bar, and prints no more.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  void run(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  Status status_;
  Clock::time_point began_ = Clock::now();
  std::jthread printer_;
};

}  // namespace scoresweep::detail
