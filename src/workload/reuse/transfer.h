// The sends and collectives that leave a server, as the reuse of their times knows them.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "workload/graph/task.h"
#include "workload/graph/transfer_load.h"
#include "workload/reuse/pace.h"

namespace rocelab {

class JobRun;
class ReusingCarrier;

// The links that a kind of transfer takes, as the network stands.
struct Footprint {
  struct Use {
    uint32_t link;
    Duration time;
    bool can_queue = false;  // It is a switch's port.
  };

  std::vector<Use> uses{};  // Each link once.
  uint64_t devices = 0;     // A sum of hashes of the settings of the nodes on its way.
  // If it is set, it says why no time of it can stand for another.
  std::string_view obstacle{};
};

// The transfers of one group or pair that have the same operation and size, between two changes of
// the network.
struct TransferKind {
  const JobRun* run;
  TransferLoad load;
  Footprint footprint;
  // Kinds of other lanes share it, if their footprints are alike and their first samples agree.
  std::shared_ptr<TransferPace> pace;
  Duration busiest;  // The most that it needs of one link.
  uint64_t epoch;
  RecentLots lots{};
  // These two are from its last sample. The first is by party: the progress at which it is done.
  std::vector<double> done_at{};
  std::map<FlowId, double> busy_shares{};  // For how much of the time each flow is busy.
};

struct TransferLane;

struct JobTransfer {
  enum class Way : uint8_t {
    kHeld,  // Its tasks are kept from the carrier, since its time may be reused.
    kReused,
    kInFull,
    // It runs in full, beside one that has no packets. So it may be too quick, and waits for its
    // reckoned time as well.
    kMixed
  };
  // Why it wants packets, which those beside it must then have too.
  enum class Need : uint8_t { kNone, kAudit, kForced };
  // A member of a collective, or the sender and then the receiver.
  struct Party {
    RankTask* task = nullptr;
    ReusingCarrier* carrier = nullptr;
    Time carried_at = Time::never();  // When its packets were done.
    bool is_finished = false;
  };

  TransferLane* lane;
  Way way = Way::kHeld;
  std::vector<Party> parties{};
  size_t arrived = 0;
  size_t finished = 0;
  TransferKind* kind = nullptr;
  std::shared_ptr<TransferPace> sampled{};  // The pace that it is an audit of.
  Duration lost{};  // The most that it may have, by getting its packets late.
  Need need = Need::kNone;

  // The rest hold from when all have come to it, and the one before it is over.
  bool is_running = false;
  bool is_over = false;
  uint32_t seat = 0;
  Time start{};
  Time end{};  // Of its last party so far.
  Time reckoned_until{};
  Effort effort{};
  ByLot<Duration> times{};  // As they really passed.
  Lot first_lot = Lot::kAlone;
  Lot lot = Lot::kAlone;
  double slowdown = 1;
  double demand = 0;  // Of a link, for each second that it needs of it.
  int64_t nvlink_slices = 0;
  int64_t nvlink_slices_done = 0;
  std::vector<Duration> busy_before{};  // Of a sample's flows.
};

// A group's collectives, or one rank's sends to another. They run in order.
struct TransferLane {
  using KindKey = std::tuple<Collective::Op, Bytes, Operation::Skew, uint32_t>;

  std::deque<JobTransfer> transfers{};
  int64_t first = 0;                 // The number of the first of those.
  std::array<int64_t, 2> numbers{};  // Of its next send, and its next receive.
  std::map<KindKey, TransferKind*> kinds{};
  TransferKind* last_kind = nullptr;  // It stands for that of a receive whose send has yet to come.
  Time last_start{};
  Time free_at{};
  // Until then it counts as recovering. Controllers saw nothing of a crowd that had no packets.
  Time recovers_at{};
  Time unseen_crowd_until{};
  bool is_pair = false;
  bool is_out_of_order = false;  // A send's tag has differed from that of the receive in its place.
};

}  // namespace rocelab
