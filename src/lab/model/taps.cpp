#include "lab/model/taps.h"

#include <algorithm>

namespace rocelab {

void Taps::on_frame(LinkEnd sender, Time now, const Packet& sent, const Packet* delivered) {
  for (Tap* const tap : taps_) {
    for (Tap::Direction& direction : tap->directions_) {
      if (direction.sender != sender || (direction.delay && delivered == nullptr)) continue;
      if (tap->is_full() && !tap->settings_.filter) {
        ++tap->lost_;
      } else {
        direction.frames.push(direction.delay ? Arrival{now + *direction.delay, *delivered}
                                              : Arrival{now, sent});
      }
    }
  }
}

void Taps::encode_before(Time end) {
  for (Tap* const tap : taps_) tap->encode_before(end);
}

Tap::Tap(Taps& taps, const Scenario& scenario, Fabric& fabric, Settings settings)
    : taps_(taps),
      fabric_(fabric),
      settings_(std::move(settings)),
      writer_(piece_, settings_.snap_length,
              std::chrono::system_clock::now().time_since_epoch() -
                  std::chrono::nanoseconds(fabric.now().ns())) {
  const auto add = [&](LinkEnd sender, std::optional<Duration> delay) {
    directions_.push_back(
        {sender, delay, {{scenario, fabric.flows().specs(), fabric.routes(), fabric}, sender}});
    fabric.tap(sender);
  };
  for (const LinkEnd port : settings_.ports) {
    if (settings_.inwards)
      add(scenario.topology.far_end(port), scenario.topology.cable_at(port).delay);
    if (settings_.outwards) add(port, std::nullopt);
  }
  taps.taps_.push_back(this);
  end_piece();
}

void Tap::stop() {
  taps_.taps_.remove(this);
  for (const Direction& direction : directions_) fabric_.tap(direction.sender, false);
  directions_.clear();
  for (const Tap* const other : taps_.taps_) {
    for (const Direction& direction : other->directions_) fabric_.tap(direction.sender);
  }
}

void Tap::encode_before(Time end) {
  constexpr size_t kLongestPiece = 32'768;
  while (!directions_.empty()) {
    Direction& first = *std::ranges::min_element(directions_, {}, &Direction::next);
    if (first.next() >= end) break;
    if (!has_its_count()) encode(first.view, first.frames.front());
    first.frames.pop();
    if (piece_.size() >= kLongestPiece) end_piece();
  }
  if (in_piece_ > 0) end_piece();
}

// The filter comes first, as in a kernel, so that rare frames are not lost among common ones.
void Tap::encode(WireView& view, const Arrival& frame) {
  constexpr Bytes kHeaders = 128_B;
  FrameEncoder& encoder = view.encoder();
  if (settings_.filter) {
    encoder.cut_after(kHeaders);
    const roce::ByteSpan headers = view.bytes_of(frame.packet);
    if (!settings_.filter->accepts(headers, encoder.whole_length())) return;
  }
  if (is_full()) {
    ++lost_;
    return;
  }
  encoder.cut_after(settings_.snap_length);
  const roce::ByteSpan bytes = view.bytes_of(frame.packet);
  writer_.write(frame.time, bytes, encoder.whole_length());
  ++kept_;
  ++in_piece_;
}

void Tap::end_piece() {
  writer_.flush();
  waiting_ += 1_B * std::ssize(piece_);
  backlog_.push_back({piece_, std::exchange(in_piece_, 0)});
  piece_.clear();
}

std::string Tap::take() {
  Piece piece = std::move(backlog_.front());
  backlog_.pop_front();
  waiting_ -= 1_B * std::ssize(piece.bytes);
  taken_ += piece.frames;
  return std::move(piece.bytes);
}

}  // namespace rocelab
