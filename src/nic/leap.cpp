// A NIC, as a leap in time sees it. Its endpoints and the frames that it holds are the caller's.
#include "nic/nic.h"

namespace rocelab {

void Nic::walk(StateWalk& walk) {
  walk_ports(walk);
  walk.enter({StatePart::Owner::kOther, 0, id()});
  walk.same(random);
  endpoints_.walk(walk);
  scheduler_.walk(walk);
  cnps_out_.walk(walk);
  cnps_in_.walk(walk);
  for (RxBuffer& buffer : rx_buffers_) buffer.walk(walk);
  for (auto& entry : caps) entry.second.walk(walk);
}

void Nic::after_leap(Time now) {
  scheduler_.for_each_sender([&](Sender& sender) { endpoints_.refresh(sender, now); });
  endpoints_.arm_timers();
}

void Nic::hide_from_controllers(Duration length, Bytes sent, Bytes received) {
  view.clock_offset -= length;
  view.unseen_sent += sent;
  view.unseen_received += received;
}

}  // namespace rocelab
