// Each side sends lines of a capital letter and a body, whose every four bits are a letter from
// 'a'. A port does not tell one client's bytes from the last one's, and lines let both ends find
// their place again.
//
//   R  Run: a mark, the window's size or nothing, $TERM and the words, each ended by a zero byte.
//      The guest sends the mark back, and all before that is an earlier command's.
//   I  Input, or with no body its end. The guest answers A when there is room for more.
//   S  A signal.   W  The window's new size.   O, E  Output and errors.   X  The exit status.
#include "lab/outside/guest_command.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <thread>

#include "core/process.h"
#include "lab/outside/guest.h"
#include "lab/process/client.h"
#include "lab/process/signals.h"

namespace rocelab {
namespace {

bool is_in_foreground() { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

std::string window_size() {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return fmt::format("{} {}", size.ws_row, size.ws_col);
}

// The guest's terminal does the editing and makes the signals, so this one must not.
class RawTerminal {
 public:
  RawTerminal() {
    tcgetattr(STDIN_FILENO, &usual_);
    termios raw = usual_;
    cfmakeraw(&raw);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
  }
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal() { tcsetattr(STDIN_FILENO, TCSADRAIN, &usual_); }

 private:
  termios usual_{};
};

class GuestCommand {
 public:
  explicit GuestCommand(const std::filesystem::path& folder) {
    for (int slot = 0; slot < kGuestCommands; ++slot) {
      lock_ = Descriptor(open((folder / fmt::format("{}.lock", slot)).c_str(),
                              O_RDWR | O_CREAT | O_CLOEXEC, 0600));
      if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) continue;
      socket_ = connect_in(folder, std::to_string(slot));
      return;
    }
    throw std::runtime_error(fmt::format(
        "{} commands are running in this guest already. End one, or start more from its shell.",
        kGuestCommands));
  }

  // Empty if the guest has gone.
  std::optional<int> run(const std::vector<std::string>& command) {
    constexpr size_t kLongestCommand = 200'000;
    std::optional<RawTerminal> terminal;
    if (is_in_foreground() && isatty(STDOUT_FILENO) != 0) terminal.emplace();
    std::string request =
        mark_ + '\0' + (terminal ? window_size() : "") + '\0' + environment("TERM") + '\0';
    for (const std::string& word : command) request += word + '\0';
    if (request.size() > kLongestCommand)
      throw std::runtime_error("that command is too long for a guest");
    const Descriptor signals = hold_back({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH});
    say('\n', "");
    say('R', request);
    // A job in the background would be stopped for reading its terminal.
    if (isatty(STDIN_FILENO) != 0 && !is_in_foreground()) end_input();
    while (!status_) {
      std::array<pollfd, 3> files{{{socket_.get(), POLLIN, 0},
                                   {signals.get(), POLLIN, 0},
                                   {wants_input_ ? STDIN_FILENO : -1, POLLIN, 0}}};
      constexpr int kPatienceMs = 5000;
      if (poll(files.data(), files.size(), ended_by_ != 0 ? kPatienceMs : -1) == 0)
        return 128 + ended_by_;
      if (files[1].revents != 0) pass_signal(signals);
      if (files[2].revents != 0) pass_input();
      if (files[0].revents != 0 && !hear()) break;
    }
    return status_;
  }

  bool is_connected() const { return socket_.is_open(); }

 private:
  void say(char kind, std::string_view body) const {
    std::string line(1, kind);
    for (const char byte : body) {
      line += static_cast<char>('a' + (static_cast<uint8_t>(byte) >> 4U));
      line += static_cast<char>('a' + (static_cast<uint8_t>(byte) & 15U));
    }
    send_all(socket_, line + '\n');
  }

  void end_input() {
    wants_input_ = false;
    say('I', "");
  }

  void pass_input() {
    std::array<char, 32768> buffer;
    const ssize_t size = read(STDIN_FILENO, buffer.data(), buffer.size());
    wants_input_ = false;
    say('I', {buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))});
  }

  void pass_signal(const Descriptor& signals) {
    signalfd_siginfo signal{};
    if (read(signals.get(), &signal, sizeof(signal)) <= 0) return;
    if (signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGHUP ||
        (signal.ssi_signo == SIGINT && !has_begun_))
      ended_by_ = static_cast<int>(signal.ssi_signo);
    signal.ssi_signo == SIGWINCH ? say('W', window_size())
                                 : say('S', std::to_string(signal.ssi_signo));
  }

  bool hear() {
    std::array<char, 65536> buffer;
    const ssize_t size = read(socket_.get(), buffer.data(), buffer.size());
    if (size <= 0) return false;
    heard_.append(buffer.data(), static_cast<size_t>(size));
    for (size_t end = 0; (end = heard_.find('\n')) != std::string::npos; heard_.erase(0, end + 1)) {
      // The last client may have left in the middle of a line.
      const size_t start = heard_.find_last_not_of("abcdefghijklmnop", end - 1);
      if (start >= end) continue;
      std::string body;
      for (size_t at = start + 1; at + 1 < end; at += 2)
        body += static_cast<char>((heard_[at] - 'a') * 16 + heard_[at + 1] - 'a');
      obey(heard_[start], body);
    }
    return true;
  }

  void obey(char kind, const std::string& body) {
    has_begun_ |= kind == 'R' && body == mark_;
    if (!has_begun_) return;
    if (kind == 'O') write_all(STDOUT_FILENO, body);
    if (kind == 'E') write_all(STDERR_FILENO, body);
    if (kind == 'A') wants_input_ = true;
    if (kind == 'X') status_ = std::stoi(body);
  }

  Descriptor lock_;
  Descriptor socket_;
  std::string mark_ = std::to_string(WallClock::now().time_since_epoch().count());
  std::string heard_;
  bool has_begun_ = false;
  bool wants_input_ = true;
  int ended_by_ = 0;  // A signal, after which a silent guest is not waited for long.
  std::optional<int> status_;
};

}  // namespace

int run_in_guest(const LabHome& home, const std::string& node,
                 const std::vector<std::string>& command) {
  GuestCommand running(guest_folder(home.folder(), node));
  if (const std::optional<int> status =
          running.is_connected() ? running.run(command) : std::nullopt)
    return *status;
  // The lab knows why, once it has seen the guest go.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  ask(home, {{}, {"lab login", node}});
  throw std::runtime_error(fmt::format("{} was restarted", node));
}

}  // namespace rocelab
