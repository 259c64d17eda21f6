#include "report/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

namespace rocelab {
namespace {

constexpr size_t kBarWidth = 28;
constexpr const char* kEraseLine = "\r\033[K";

std::string time_left(double fraction, double elapsed) {
  if (fraction <= 0) return "";
  const double seconds = std::ceil(elapsed * (1 - fraction) / fraction);
  if (seconds < 120) return fmt::format(", {:.0f} s left", seconds);
  return seconds < 7200 ? fmt::format(", {:.0f} min left", seconds / 60)
                        : fmt::format(", {:.0f} h left", seconds / 3600);
}

}  // namespace

std::string progress_line(double share, std::string_view what,
                          std::chrono::duration<double> elapsed) {
  const double fraction = std::clamp(share, 0.0, 1.0);
  const std::string done(static_cast<size_t>(fraction * kBarWidth), '#');
  return fmt::format("[{:.<{}}] {:3.0f}%  {}{}", done, kBarWidth, std::floor(fraction * 100), what,
                     time_left(fraction, elapsed.count()));
}

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (shown_) std::fputs(kEraseLine, stderr);
}

void ProgressBar::show(double done, std::string_view what) {
  if (!is_terminal_) return;
  shown_ = true;
  fmt::print(stderr, "{}{}", kEraseLine, progress_line(done, what, elapsed()));
}

void ProgressBar::say(std::string_view line) {
  fmt::print(stderr, "{}{}\n", std::exchange(shown_, false) ? kEraseLine : "", line);
}

}  // namespace rocelab
