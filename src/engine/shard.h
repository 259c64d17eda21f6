// Some of the actors, which one thread at a time runs through a window.
#pragma once

#include <array>
#include <exception>
#include <vector>

#include "engine/due_tree.h"
#include "engine/inbox.h"
#include "engine/sorter.h"

namespace rocelab {

class alignas(64) Shard {
 public:
  Shard(uint32_t index, size_t shards, size_t actors, Duration lookahead);
  Shard(const Shard&) = delete;
  Shard& operator=(const Shard&) = delete;

  // First it takes in what the others posted to it in the last window. `crossings` gives the
  // address that an inlet of such a letter stands for.
  void run_window(Span span, uint64_t number, std::span<const std::unique_ptr<Shard>> all,
                  std::span<const Address> crossings);

  Time next_event() const { return std::min(first_awake_, sleepers_.earliest()); }

 private:
  friend class Engine;
  friend class Inbox;

  struct alignas(64) Posted {
    Tray tray;
  };

  void wake(Inbox& inbox);
  void wake_due(Time end);
  void visit(Inbox& inbox, Span span);
  void visit_in_order(Inbox& inbox, Span span);
  void keep_for_later(Inbox& inbox, const Letter& letter, Span span) const;
  void close_window(Span span, uint64_t number);
  uint32_t index_of(const Inbox& inbox) const {
    return static_cast<uint32_t>(&inbox - inboxes_.data());
  }

  uint32_t index_;
  Duration lookahead_;
  std::vector<Inbox> inboxes_;
  // By actor: what had come when the window began. What comes during it need not be looked at.
  std::vector<Tray> taken_;
  // By shard. What is put in the first in one window is read from the second in the next, while the
  // first fills again; so no letter needs a lock.
  std::vector<Inbox> outgoing_;
  std::array<std::vector<Posted>, 2> posted_;

  // Actors with something to do soon are in a list, and the others cost nothing until they have.
  alignas(64) std::vector<Inbox*> awake_;
  std::vector<Inbox*> due_;
  size_t in_order_ = 0;  // So many of those are sorted.
  DueTree sleepers_;
  Sorter sorter_;
  Time first_awake_ = Time::never();
  uint64_t visits_ = 0;
  uint64_t last_letters_ = 0;
  std::exception_ptr failure_;
};

}  // namespace rocelab
