// What both kinds of leap read of a fabric, and do to it, between windows.
#pragma once

#include <deque>
#include <vector>

#include "fabric/fabric.h"
#include "results/skipping.h"
#include "skip/nic_tap.h"

namespace rocelab {

class FabricState {
 public:
  // A walk, with the sums of the curves that the report draws.
  struct Snapshot {
    StateWalk walk;
    std::array<int64_t, 6> signals{};
    int64_t hops = 0;
  };

  explicit FabricState(Fabric& fabric);

  Fabric& fabric() const { return fabric_; }
  Time now() const { return fabric_.now(); }
  // About the letters that cost as much as one walk.
  uint64_t size() const { return size_ + senders_; }

  // The flows that have had work since then, in order. It stops early, and returns false, at one
  // that no leap can move, or that no exact leap can if `must_be_exact`.
  bool find_working(Time since, bool must_be_exact, std::vector<FlowId>& flows);
  std::string_view refusal() const { return refusal_; }
  // The next command, or start of a flow.
  Time next_change() const;
  // It is not exact unless `with_frames`.
  Snapshot take(Time since, bool with_frames);

  // These are for a flow that find_working() gave.
  RcSender& sender_of(FlowId flow) const;
  const FlowSpec& spec_of(FlowId flow) const { return fabric_.flows().specs()[flow]; }
  bool has_application(FlowId flow) const { return !spec_of(flow).chunk.is_zero(); }
  NicTap& tap_of(FlowId flow, bool at_source) {
    return tap_at(at_source ? spec_of(flow).source : spec_of(flow).destination);
  }

  bool has_applications(const Nic& nic) const;
  bool has_lossy_link() const;

  NicTap& tap_at(NodeId host);
  std::deque<NicTap>& taps() { return taps_; }
  // Whether applications are still ahead of some NIC.
  bool has_debts() const { return std::ranges::any_of(taps_, &NicTap::has_debts); }

  // Payload that no packet carried.
  void credit(FlowId flow, Bytes payload, Skipping::Stretch time);
  // The report draws its round trip in that time as it last was.
  void stand_still(FlowId flow, Skipping::Stretch time);
  // For after the walk's own changes, and the senders'. It returns the hops that the leap stood
  // for.
  int64_t finish_leap(const Snapshot& earlier, const Snapshot& later, Duration length);

 private:
  bool walk_flow(StateWalk& walk, FlowId flow) const;
  void walk_frames(StateWalk& walk) const;
  void walk_frame(StateWalk& walk, const Packet& frame) const;
  int64_t hops() const;

  Fabric& fabric_;
  NodeId nodes_;
  uint64_t size_;
  uint64_t senders_ = 0;
  std::string_view refusal_;
  std::deque<NicTap> taps_;
  std::vector<NicTap*> tap_of_node_;
};

}  // namespace rocelab
