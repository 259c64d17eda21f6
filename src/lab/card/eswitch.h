// Puts a Flow program's pipes in the way of one port's frames, and keeps its receive queues.
#pragma once

#include <deque>

#include "doca/flow/pipeline.h"
#include "lab/lab.h"

namespace rocelab {

class ESwitch final : public Steering, private flow::Queues {
 public:
  // From now until it is destroyed, only its pipes forward.
  ESwitch(Lab& lab, LinkEnd port, DocaRelease release);
  ~ESwitch() override;

  flow::Pipeline& pipeline() { return pipeline_; }
  const flow::Pipeline& pipeline() const { return pipeline_; }
  // The number by which the program knows a side. Empty until it has started that port.
  std::optional<uint64_t>& id_of(flow::Side side) { return sides_[static_cast<size_t>(side)].id; }

  // It holds so many frames, and loses the rest.
  void open_queue(uint16_t queue, size_t frames);
  // Each after its length, in two bytes.
  std::string take_frames(uint16_t queue, size_t most);

  // Since the last forget_drops(): a sentence for each way in which frames were lost, other than
  // by an entry that drops them.
  std::vector<std::string> explain_drops() const;
  void forget_drops() { drops_ = {}; }

  bool pass_inwards(Packet& packet) override { return pass(flow::Side::kWire, packet); }
  bool pass_outwards(Packet& packet) override { return pass(flow::Side::kFunction, packet); }

 private:
  // A flow's frames of one kind have the same addresses.
  struct Known {
    uint64_t key = ~uint64_t{0};
    flow::Values values{};
  };
  struct From {
    WireView view;
    std::optional<uint64_t> id{};
    std::array<Known, 64> known{};
  };
  struct Queue {
    size_t room = 0;
    std::deque<std::string> frames;
  };
  // The first pipe in which it happened.
  using Drop = std::optional<std::string>;

  bool pass(flow::Side side, Packet& packet);
  void note_drop(flow::Side side, flow::Fate fate);
  void read_headers(From& from, const Packet& packet);
  flow::Fate judge(flow::Side side, flow::Fate fate, const Packet& packet) const;
  void receive(uint16_t queue, const flow::Frame& frame) override;

  Fabric& fabric_;
  LinkEnd port_;
  flow::Pipeline pipeline_;
  std::array<From, 2> sides_;
  flow::Frame frame_;
  // Of the frame that is in the pipes.
  From* from_ = nullptr;
  const Packet* packet_ = nullptr;
  std::vector<Queue> queues_;
  std::array<std::array<Drop, static_cast<size_t>(flow::Fate::kCount)>, 2> drops_;
};

}  // namespace rocelab
