// Some of the actors, which one thread at a time runs through a turn.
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
  struct Turn {
    Span span;
    uint64_t number = 0;
    uint8_t side = 0;
    uint8_t side_addressed = 0;  // That its letters go to.
  };

  Shard(uint32_t index, size_t shards, size_t actors, Duration stride);
  Shard(const Shard&) = delete;
  Shard& operator=(const Shard&) = delete;

  // First it takes in what the others posted to it in the last turn. `crossings` gives the
  // address that an inlet of such a letter stands for.
  void run_turn(const Turn& turn, std::span<const std::unique_ptr<Shard>> all,
                std::span<const Address> crossings);

  Time next_event(size_t side) const {
    return std::min(sides_[side].first_awake, sides_[side].sleepers.earliest());
  }

 private:
  friend class Engine;
  friend class Inbox;

  struct alignas(64) Posted {
    Tray tray;
  };

  // Actors with something to do soon are in a list, and the others cost nothing until they have.
  struct Side {
    std::vector<Inbox*> awake;
    size_t in_order = 0;  // So many of those are sorted.
    DueTree sleepers;
    Time first_awake = Time::never();
  };

  void wake(Inbox& inbox);
  void wake_due(Side& side, Time end);
  void prefetch(std::span<Inbox* const> coming);
  void visit(Inbox& inbox, Span span);
  void visit_in_order(Inbox& inbox, Span span);
  void keep_for_later(Inbox& inbox, const Letter& letter, Span span) const;
  void close_turn(const Turn& turn);
  void send_idle_to_sleep(Side& side, Time now);
  uint32_t index_of(const Inbox& inbox) const {
    return static_cast<uint32_t>(&inbox - inboxes_.data());
  }

  Tray& taken_from(Inbox& inbox) { return is_quiet_ ? inbox.tray_ : taken_[index_of(inbox)]; }

  uint32_t index_;
  // Nothing is posted to this turn's side, so its trays are read in place and stay in cache.
  bool is_quiet_ = false;
  Duration stride_;
  std::vector<Inbox> inboxes_;
  // By actor: what had come when the turn began. What comes during it need not be looked at.
  std::vector<Tray> taken_;
  // By shard. What is put in the first in one turn is read from the second in the next, while the
  // first fills again; so no letter needs a lock.
  std::vector<Inbox> outgoing_;
  std::array<std::vector<Posted>, 2> posted_;

  alignas(64) std::array<Side, 2> sides_;
  std::vector<Inbox*> due_;
  Sorter sorter_;
  uint64_t visits_ = 0;
  uint64_t last_letters_ = 0;
  std::exception_ptr failure_;
};

}  // namespace rocelab
