// How much each ingress group has brought to a queue that was not empty.
#pragma once

#include <algorithm>
#include <vector>

#include "switch/buffer.h"

namespace rocelab {

class FeederTally {
 public:
  [[gnu::noinline]] void add(PortId port, uint8_t group, Bytes brought) {
    const auto key_of = [](const Feeder& one) { return one.port * kPriorities + one.group; };
    const Feeder fresh{port, group, {}};
    // In an incast they are most of the ports, in a row, and this guess spares the search.
    const size_t guess = listed_.empty() ? 0 : port - listed_[0].port;
    const bool is_guessed = guess < listed_.size() && key_of(listed_[guess]) == key_of(fresh);
    auto feeder = is_guessed ? listed_.begin() + static_cast<ptrdiff_t>(guess)
                             : std::ranges::lower_bound(listed_, key_of(fresh), {}, key_of);
    if (feeder == listed_.end() || key_of(*feeder) != key_of(fresh))
      feeder = listed_.insert(feeder, fresh);
    feeder->brought += brought;
  }

  // By port, for the caller to add to: what the switch's usual group has brought.
  Bytes* usual(uint32_t ports) {
    if (usual_.empty()) usual_.resize(ports);
    return usual_.data();
  }
  // Before the usual group changes from this one, and before all() is read.
  void list_usual(uint8_t group) {
    for (PortId port = 0; port < usual_.size(); ++port)
      if (!usual_[port].is_zero()) add(port, group, usual_[port]);
    usual_.clear();
  }

  // In order of port and group.
  std::vector<Feeder>& all() { return listed_; }

 private:
  std::vector<Bytes> usual_;  // By port.
  std::vector<Feeder> listed_;
};

}  // namespace rocelab
