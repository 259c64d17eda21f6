#include "audit/copies.h"

#include <utility>

#include "scenario/tos.h"

namespace rocelab {

Copies::Verdict Copies::judge(size_t stream, const DecodedFrame& frame, Time time) {
  const RocePacket& packet = frame.roce;
  const uint64_t fields = uint64_t{packet.psn} << 32U | uint64_t{packet.ip_id.value_or(0)} << 16U |
                          uint64_t{packet.opcode} << 8U | packet.syndrome.value_or(0);
  const uint64_t mark = (stream ^ fields) * 0x9e3779b97f4a7c15;
  const bool is_next = std::exchange(last_mark_, mark) == mark;
  Seen* const seen = find(mark);
  if (seen == nullptr || time - seen->time >= 1_s) {
    remember({mark, 0, time, frame.tap, packet.ttl, is_ce(packet.tos)});
    return {};
  }
  const bool gained_ce = is_ce(packet.tos) && !seen->is_ce;
  seen->is_ce |= gained_ce;
  // The first cooked header does not say which interface: a bond and its member look alike.
  const bool follows_at_once =
      is_cooked_ && packet.opcode != roce::kCnp && is_next && time - seen->time < 20_us;
  if (seen->tap != frame.tap || seen->ttl != packet.ttl || follows_at_once)
    return {Likeness::kCopy, gained_ce};
  // A CNP has no PSN, so its 16 bits of identification soon come round again. It waits in no queue.
  const bool is_another_cnp = packet.opcode == roce::kCnp && time - seen->time >= 20_us;
  seen->time = time;
  return is_another_cnp ? Verdict() : Verdict{Likeness::kAlike, gained_ce};
}

Copies::Seen* Copies::find(uint64_t mark) {
  for (uint64_t number = newest_[mark >> (64 - kBits)];
       number != 0 && count_ - number < kRemembered;) {
    Seen& seen = ring_[(number - 1) % kRemembered];
    if (seen.mark == mark) return &seen;
    number = seen.older;
  }
  return nullptr;
}

void Copies::remember(Seen seen) {
  if (count_ < kRemembered) ring_.emplace_back();
  seen.older = std::exchange(newest_[seen.mark >> (64 - kBits)], count_ + 1);
  ring_[count_++ % kRemembered] = seen;
}

}  // namespace rocelab
