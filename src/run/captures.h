// Writes a scenario's captures as the run goes. A frame's time is that of its first bit at the
// port.
#pragma once

#include <filesystem>
#include <list>

#include "engine/ring.h"
#include "formats/capture/pcap_file.h"
#include "run/wire_view.h"

namespace rocelab {

class CaptureRecorder final : public FrameObserver {
 public:
  void open(const Capture& capture, const std::filesystem::path& folder,
            const WireView::Model& model);

  void on_frame(LinkEnd sender, Time now, const Packet& sent, const Packet* delivered) override;
  // Between windows. The two ends of a link do not run in time order, so frames wait for this.
  void write_before(Time end);
  void finish(Time end);

 private:
  struct Direction {
    WireView view;
    Ring<Arrival> frames{};

    Time next() const { return frames.empty() ? Time::never() : frames.front().time; }
  };

  struct Tap {
    const Capture& capture;
    LinkEnd peer;
    Duration delay;
    PcapWriter file;
    Direction out;
    Direction in;
  };

  std::list<Tap> taps_;
};

}  // namespace rocelab
