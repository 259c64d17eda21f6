#include "run/captures.h"

namespace rocelab {

void CaptureRecorder::open(const Capture& capture, const std::filesystem::path& folder,
                           const WireView::Model& model) {
  const Topology& topology = model.scenario.topology;
  const LinkEnd peer = topology.far_end(capture.port);
  taps_.push_back({capture,
                   peer,
                   topology.cable_at(peer).delay,
                   PcapWriter(folder / capture.file, capture.snap_length),
                   {WireView(model, capture.port)},
                   {WireView(model, peer)}});
}

void CaptureRecorder::on_frame(LinkEnd sender, Time now, const Packet& sent,
                               const Packet* delivered) {
  for (Tap& tap : taps_) {
    const auto keep = [&](Direction& direction, Time time, const Packet& packet) {
      if (tap.capture.from <= time && time < tap.capture.until)
        direction.frames.push({time, packet});
    };
    if (sender == tap.capture.port) keep(tap.out, now, sent);
    if (sender == tap.peer && delivered != nullptr) keep(tap.in, now + tap.delay, *delivered);
  }
}

void CaptureRecorder::write_before(Time end) {
  for (Tap& tap : taps_) {
    while (std::min(tap.in.next(), tap.out.next()) < end) {
      Direction& first = tap.in.next() <= tap.out.next() ? tap.in : tap.out;
      tap.file.write(first.next(), first.view.bytes_of(first.frames.front().packet));
      first.frames.pop();
    }
  }
}

void CaptureRecorder::finish(Time end) {
  write_before(end);
  for (Tap& tap : taps_) tap.file.flush();
}

}  // namespace rocelab
