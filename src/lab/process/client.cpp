#include "lab/process/client.h"

#include <limits.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <functional>
#include <thread>

#include "core/text.h"
#include "lab/process/signals.h"

namespace rocelab {
namespace {

class Conversation {
 public:
  Conversation(const LabHome& home, Request request) : home_(home), socket_(home.connect()) {
    std::error_code gone;
    request.folder = std::filesystem::current_path(gone);
    say(encode(request));
  }

  int socket() const { return socket_.get(); }
  void say(std::string_view bytes) const { send_all(socket_, bytes); }

  // `wait` returns once the socket can be read.
  int listen(const std::function<void(const Message&)>& hear, const std::function<void()>& wait) {
    for (std::array<char, 65536> buffer{};;) {
      while (const std::optional<Message> message = take_message(bytes_)) {
        if (message->kind == Message::Kind::kExit) return std::stoi(message->body);
        hear(*message);
      }
      wait();
      const ssize_t size = read(socket(), buffer.data(), buffer.size());
      if (size <= 0) explain_silence();
      bytes_.append(buffer.data(), static_cast<size_t>(size));
    }
  }

 private:
  [[noreturn]] void explain_silence() const {
    // A process that dies closes its files one by one.
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    home_.connect();
    throw std::runtime_error("the lab dropped this command");
  }

  const LabHome& home_;
  Descriptor socket_;
  std::string bytes_;
};

class Attendant {
 public:
  Attendant(Conversation& conversation, int output) : conversation_(conversation), output_(output) {
    signals_ = hold_back({SIGINT, SIGTERM, SIGHUP, SIGPIPE});
  }

  void wait_for_lab() {
    while (!wait_for({conversation_.socket(), POLLIN, 0}, -1)) {
    }
  }

  // Never so much at once that a stalled reader could keep a signal from being heard.
  void put(std::string_view bytes) {
    constexpr int kPatienceMs = 1000;
    while (!bytes.empty() && output_ >= 0) {
      const bool was_interrupted = is_interrupted_;
      if (!wait_for({output_, POLLOUT, 0}, is_interrupted_ ? kPatienceMs : -1)) {
        if (was_interrupted) output_ = -1;
        continue;
      }
      const ssize_t written =
          write(output_, bytes.data(), std::min<size_t>(bytes.size(), PIPE_BUF));
      if (written < 0 && errno != EPIPE) must(-1, "cannot write the output");
      bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
    }
  }

 private:
  bool wait_for(pollfd wanted, int patience_ms) {
    std::array<pollfd, 3> files{{wanted, {signals_.get(), POLLIN, 0}, {output_, 0, 0}}};
    poll(files.data(), files.size(), patience_ms);
    if (files[2].revents != 0) output_ = -1;
    signalfd_siginfo signal{};
    const bool is_signalled =
        files[1].revents != 0 && read(signals_.get(), &signal, sizeof(signal)) > 0;
    if ((is_signalled || output_ < 0) && !std::exchange(is_interrupted_, true)) {
      conversation_.say(encode(Message::Kind::kInterrupt, ""));
    } else if (is_signalled && signal.ssi_code == SI_KERNEL) {
      _exit(128 + static_cast<int>(signal.ssi_signo));  // A second Ctrl-C.
    }
    return files[0].revents != 0 && (wanted.events == POLLIN || output_ >= 0);
  }

  Conversation& conversation_;
  int output_;
  Descriptor signals_;
  bool is_interrupted_ = false;
};

}  // namespace

void write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = static_cast<int>(write(file, bytes.data(), bytes.size()));
    bytes.remove_prefix(static_cast<size_t>(must(written, "cannot write the output")));
  }
}

void send_all(const Descriptor& socket, std::string_view bytes) {
  for (ssize_t sent = 0; !bytes.empty() && sent >= 0;
       bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(sent, 0))))
    sent = send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

int relay(const LabHome& home, const Request& request) {
  return Conversation(home, request)
      .listen(
          [](const Message& message) {
            write_all(message.kind == Message::Kind::kOutput ? STDOUT_FILENO : STDERR_FILENO,
                      message.body);
          },
          [] {});
}

int relay(const LabHome& home, const Request& request, const Attended& attended) {
  Conversation conversation(home, request);
  Attendant attendant(conversation, attended.output);
  bool has_had_errors = false;
  return conversation.listen(
      [&](const Message& message) {
        if (message.kind == Message::Kind::kOutput) {
          attendant.put(message.body);
        } else if (std::exchange(has_had_errors, true) && attended.last_errors != nullptr) {
          *attended.last_errors += message.body;
        } else {
          write_all(STDERR_FILENO, message.body);
        }
      },
      [&] { attendant.wait_for_lab(); });
}

std::string ask(const LabHome& home, const Request& request) {
  std::string output;
  std::string errors;
  const auto hear = [&](const Message& message) {
    (message.kind == Message::Kind::kOutput ? output : errors) += message.body;
  };
  if (Conversation(home, request).listen(hear, [] {}) == 0) return output;
  constexpr std::string_view kPrefix = "error: ";
  if (errors.starts_with(kPrefix)) errors.erase(0, kPrefix.size());
  throw std::runtime_error(errors.substr(0, errors.find_last_not_of('\n') + 1));
}

}  // namespace rocelab
