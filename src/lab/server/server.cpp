#include "lab/server/server.h"

#include <sys/socket.h>

#include <array>

#include "lab/process/signals.h"

namespace rocelab {
namespace {

// A command waits at most so long for the simulation.
constexpr std::chrono::milliseconds kSlice{2};
constexpr size_t kMostClients = 900;
// A client that leaves so much unread is taken for dead.
constexpr size_t kMostUnread = 64 << 20;

}  // namespace

Server::Server(Lab& lab, Descriptor listener) : lab_(lab), listener_(std::move(listener)) {
  signals_ = hold_back({SIGINT, SIGTERM});
}

void Server::run() {
  for (;;) {
    files_ = {{signals_.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}};
    for (Client& client : clients_) {
      const bool has_output = client.session && !client.session->outbox().empty();
      files_.push_back(
          {client.socket.get(), static_cast<short>(POLLIN | (has_output ? POLLOUT : 0)), 0});
    }
    lab_.outsiders().add_files(files_);
    const Duration longest = patience();
    const timespec timeout{longest / 1_s, (longest % 1_s).ns()};
    ppoll(files_.data(), files_.size(), &timeout, nullptr);
    if (files_[0].revents != 0) return;
    advance();
    lab_.outsiders().turn();
    auto file = files_.begin() + 2;
    for (Client& client : clients_) {
      if ((file++->revents & ~POLLOUT) != 0) hear(client);
    }
    if (files_[1].revents != 0) accept_clients();
    for (Client& client : clients_) speak(client);
    // What one command does, or leaves undone, may be what another waits for.
    has_more_to_do_ = resume_sessions();
    has_more_to_do_ |= clients_.remove_if([](const Client& client) { return client.is_gone; }) > 0;
  }
}

Time Server::next_wake() const {
  Time next = Time::never();
  for (const Client& client : clients_) {
    if (client.session) next = std::min(next, client.session->wait().simulated);
  }
  return next;
}

Duration Server::patience() const {
  if (has_more_to_do_) return {};
  const WallClock::time_point wall = WallClock::now();
  Outsiders& outsiders = lab_.outsiders();
  const Time next =
      std::min({next_wake(), lab_.fabric().next_event(), outsiders.edge().next_wake()});
  Duration longest = next >= Pace::kEnd ? Duration::max() : next - lab_.pace().target(wall);
  WallClock::time_point deadline = outsiders.deadline();
  for (const Client& client : clients_) {
    if (client.session) deadline = std::min(deadline, client.session->wait().wall);
  }
  longest = std::clamp(std::min(longest, as_duration(deadline - wall)), Duration(), 3600_s);
  // Real software feels how late its frames are, but needs the cores too.
  const Duration grain = outsiders.hosts().empty() ? 1_ms : 250_us;
  return grain * divide_up(longest, grain);
}

void Server::advance() {
  constexpr uint64_t kVisitsBetweenLooks = 256;
  const WallClock::time_point start = WallClock::now();
  const Time target = lab_.pace().target(start);
  const Engine& engine = lab_.fabric().engine();
  Time limit = std::min(target, next_wake());
  for (uint64_t next_look = engine.visits() + kVisitsBetweenLooks;;) {
    const bool has_stepped = lab_.simulation().step(limit);
    if (has_stepped && engine.visits() < next_look) continue;
    next_look = engine.visits() + kVisitsBetweenLooks;
    lab_.taps().encode_before(lab_.now());
    if (!has_stepped && limit == target) break;
    if (!has_stepped) resume_sessions();
    limit = std::min(target, next_wake());
    if (WallClock::now() - start > kSlice) break;
  }
  lab_.pace().note(WallClock::now(), lab_.now());
}

void Server::accept_clients() {
  for (;;) {
    Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket.is_open()) return;
    if (clients_.size() >= kMostClients) {
      const auto silent =
          std::ranges::find_if(clients_, [](const Client& one) { return !one.session; });
      if (silent == clients_.end()) continue;
      clients_.erase(silent);
    }
    Client& client = clients_.emplace_back();
    client.socket = std::move(socket);
    hear(client);
  }
}

void Server::hear(Client& client) {
  std::array<char, 65536> buffer;
  const ssize_t size = read(client.socket.get(), buffer.data(), buffer.size());
  client.is_gone = size == 0 || (size < 0 && errno != EAGAIN);
  if (size <= 0) return;
  client.inbox.append(buffer.data(), static_cast<size_t>(size));
  try {
    while (const std::optional<Message> message = take_message(client.inbox))
      obey(client, *message);
  } catch (const ProtocolError& error) {
    const std::string reply =
        encode(Message::Kind::kErrors, fmt::format("error: {}\n", error.what())) +
        encode(Message::Kind::kExit, "2");
    send(client.socket.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
    client.is_gone = true;
  }
}

void Server::obey(Client& client, const Message& message) {
  if (message.kind == Message::Kind::kRequest && !client.session) {
    Request request = decode_request(message.body);
    ucred peer{};
    socklen_t size = sizeof(peer);
    getsockopt(client.socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    request.process = peer.pid;
    client.session.emplace(lab_, std::move(request)).start();
  } else if (message.kind == Message::Kind::kCall && client.session) {
    client.session->call(message.body);
  } else if (message.kind == Message::Kind::kInterrupt && client.session) {
    client.session->interrupt();
  } else {
    throw ProtocolError("the lab did not expect this message");
  }
}

bool Server::resume_sessions() {
  bool any = false;
  for (Client& client : clients_) any |= client.session && client.session->resume_if_due();
  return any;
}

void Server::speak(Client& client) {
  if (!client.session || client.is_gone) return;
  std::string& outbox = client.session->outbox();
  if (!outbox.empty()) {
    const ssize_t sent = send(client.socket.get(), outbox.data(), outbox.size(), MSG_NOSIGNAL);
    outbox.erase(0, static_cast<size_t>(std::max<ssize_t>(sent, 0)));
  }
  client.is_gone = outbox.size() > kMostUnread || (outbox.empty() && client.session->is_over());
}

}  // namespace rocelab
