// How long one kind of transfer takes, as learnt from those that were run in full, and how far the
// lesson can be trusted.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/units.h"

namespace rocelab {

// A transfer's lot at some instant. What is learnt of one says little of another.
enum class Lot : uint8_t {
  kAlone,
  kSharing,    // It takes turns with others at its own NICs.
  kCrowded,    // With others it overfills a switch's port, so controllers act.
  kRecovering  // It was crowded not long ago, and controllers may still hold it back.
};

inline constexpr std::array kLots{Lot::kAlone, Lot::kSharing, Lot::kCrowded, Lot::kRecovering};

template <class Value>
struct ByLot : std::array<Value, 4> {
  Value& of(Lot lot) { return (*this)[static_cast<size_t>(lot)]; }
  const Value& of(Lot lot) const { return (*this)[static_cast<size_t>(lot)]; }
};

// A transfer's time so far, counted at its share of its busiest link.
using Effort = ByLot<Duration>;

using LotShares = ByLot<double>;

// What became of one group's or pair's last few transfers, by the lot that each began with. Another
// may begin at the same instant, so the first lot alone says little.
class RecentLots {
 public:
  RecentLots();
  void note(Lot first, const Effort& effort);
  const LotShares& after(Lot first) const { return shares_.of(first); }

 private:
  ByLot<LotShares> shares_{};
};

class TransferPace {
 public:
  // Until it has a sample, it goes by the time that the transfer needs of its busiest link.
  // `tolerance` is the time by which its job's step may be wrong.
  TransferPace(Duration least, Duration tolerance) : least_(least), tolerance_(tolerance) {
    whole_.fill(std::max(least, 1_us));
  }

  // From 0 to 1, when it is done.
  double progress_of(const Effort& effort) const;
  // The effort of a whole transfer.
  Duration whole(Lot lot) const { return whole_.of(lot); }
  // How far out a time may be that is reckoned so, as a share of it.
  double error(Lot lot) const;

  bool is_known() const { return is_known_; }
  bool is_checked(Lot lot) const { return evidence_.of(lot) >= kLeastEvidence; }
  // These three are of one that is likely to meet these lots.
  double likely_error(const LotShares& lots) const;
  bool is_checked(const LotShares& lots) const;
  // It is 1 when a sample is due, and grows with each reuse.
  double wait_for_sample(const LotShares& lots) const;
  // While one is under way, no other is due.
  void count_sampling(int64_t change) { sampling_ += change; }

  // It starts from that of another size, and is not yet checked.
  void borrow(const TransferPace& other, double scale);
  void count_reuse(const Effort& effort);
  // One was run in full. It returns whether there was a forecast to compare it with.
  bool learn(const Effort& effort, Time start, Time end);

 private:
  static constexpr double kLeastEvidence = 0.2;
  static constexpr double kUncheckedReuses = 12;

  Duration least_;
  Duration tolerance_;
  Effort whole_{};
  ByLot<double> misses_{};  // By how much forecasts have missed of late.
  LotShares evidence_{};    // In whole samples.
  bool is_known_ = false;
  int64_t sampling_ = 0;
  ByLot<Time> learnt_until_{};
  ByLot<double> reuses_{};
  ByLot<double> allowed_{{kUncheckedReuses, kUncheckedReuses, kUncheckedReuses, kUncheckedReuses}};
};

}  // namespace rocelab
