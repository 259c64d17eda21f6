// What a host does only in a live fabric: it serves applications, reads, echoes, and takes new
// settings.
#include <algorithm>

#include "fabric/nic/host.h"

namespace rocelab {

void Host::go_live() {
  live_ = std::make_unique<Live>();
  live_->counters.resize(port_count());
  live_->steering.resize(port_count());
  live_->free_for_relays.resize(port_count());
  view_.event_counts = &live_->events;
}

MessageRun Host::messages_of(FlowId flow) const {
  const FlowSpec& spec = around().flows[flow];
  if (const LiveFlow* const live = connections_[flow].live.get()) return *live->messages;
  const HostSettings& sender = around().scenario.host(spec.source);
  return {spec.size, spec.chunk.is_zero() ? sender.message : spec.chunk, sender.mtu};
}

void Host::reconfigure(Time now) {
  for (PortId port = 0; port < port_count(); ++port) {
    sending_[port].arbiter.for_each([&](const Requester& sender) {
      if (LiveFlow* const live = connections_[sender.flow()].live.get())
        live->transport->priority_of_dscp = transport_.priority_of_dscp;
    });
    obey_only_configured_pauses(port, now);
    if (!intakes_.empty()) review_intake(port, now);
  }
}

// A link that changes its speed has gone down and come up, so controllers begin afresh.
void Host::on_speed_changed(Time now) {
  view_.line_rate = port_at(0).rate;
  change_controller(*sending_transport_, now);
}

void Host::end_flow(FlowId flow, SenderOutcome::State state, Time now) {
  if (relay(flow) != nullptr) return end_relay(flow, now);
  Connection& connection = connections_[flow];
  const bool is_background = around().flows[flow].is_background();
  if (Requester* const sender = connection.requester.get()) {
    if (is_background) {
      sender->release(0, now);
      after_change(*sender, now);
      return;
    }
    const PortId port = sender->seat().port;
    retire(*sender, now);
    connection.outcome.state = state;
    schedule_departure(port, now);
  } else if (std::erase_if(to_start_, [&](const auto& entry) { return entry.second == flow; }) >
             0) {
    std::ranges::make_heap(to_start_, std::greater());
    queue_pairs_ -= is_background ? 0U : 1U;
    if (is_done()) check_timeouts_at_ = Time::never();
    set_timer();
  }
}

void Host::send_echo(const Packet& request, Time now) {
  const PortId port = port_of(request.flow, false);
  queue_control(port, request);
  schedule_departure(port, now);
}

void Host::on_echo_request(const Packet& request, Time now) {
  Packet reply = reply_to(request);
  reply.kind = PacketKind::kEchoReply;
  send_live_reply(reply, now);
}

void Host::send_live_reply(const Packet& reply, Time now) {
  const PortId port = port_of(reply.flow, true);
  queue_control(port, reply);
  schedule_departure(port, now);
}

void Host::post(const Application::Post& post, Time now) {
  if (Requester* const sender = connections_[post.flow].requester.get()) {
    sender->release(messages_of(post.flow).first_of(post.messages), now);
    after_change(*sender, now);
  }
}

bool Host::on_live_delivery(const Packet& data, PacketKind answer, Time now) {
  count_writes(data.flow);
  LiveFlow* const live = connections_[data.flow].live.get();
  if (live == nullptr) return true;
  if (live->verb() == Verb::kRead) {
    if (live->reader) go_on_reading(data.flow, now);
    if (answer == PacketKind::kAck) return live->transport->reads_are_acked;
    ++live_->counters[live->destination.port].implied_nak_seq_err;
    return live->reader.has_value();
  }
  const int64_t received =
      messages_of(data.flow).complete_before(connections_[data.flow].responder.expected());
  if (live->application == nullptr || received <= live->received) return true;
  live->received = received;
  if (const auto more = live->application->on_received(data.flow, received, now)) post(*more, now);
  return true;
}

void Host::on_live_reply(const Packet& reply, Psn oldest, Time now) {
  LiveFlow* const live = connections_[reply.flow].live.get();
  if (live == nullptr || live->verb() == Verb::kRead) return;
  complete(reply.flow, messages_of(reply.flow).complete_before(oldest), now);
}

void Host::complete(FlowId flow, int64_t messages, Time now) {
  LiveFlow& live = *connections_[flow].live;
  if (live.application == nullptr || messages <= live.completed) return;
  live.application->on_completed(flow, messages - std::exchange(live.completed, messages), now);
}

void Host::on_application_frame(const Packet& packet, Time now) {
  const Connection& connection = connections_[packet.flow];
  if (packet.kind == PacketKind::kEchoReply) {
    if (Application* const application = connection.live->application)
      application->on_echo(packet, now);
  } else if (Requester* const sender = connection.requester.get()) {
    const Bytes acked = sender->acked();
    sender->on_read_request(packet.sequence, now);
    around().signals.acked.add(now, (sender->acked() - acked).count());
    after_change(*sender, now);
  }
}

void Host::start_reading(FlowId flow, Time now) {
  LiveFlow& live = *connections_[flow].live;
  live.reader.emplace(messages_of(flow), live.settings);
  live_->reading.push_back(flow);
  go_on_reading(flow, now);
}

void Host::stop_reading(FlowId flow) {
  connections_[flow].live->reader.reset();
  std::erase(live_->reading, flow);
  if (!live_->reading.empty()) return;
  live_->check_reads_at = Time::never();
  set_timer();
}

void Host::go_on_reading(FlowId flow, Time now) {
  Reader& reader = *connections_[flow].live->reader;
  const Psn expected = connections_[flow].responder.expected();
  complete(flow, reader.messages().complete_before(expected), now);
  if (expected == reader.messages().packets()) {
    stop_reading(flow);
    return;
  }
  while (const std::optional<Psn> first = reader.take_request(expected))
    send_live_reply(read_request(flow, PacketKind::kReadRequest, *first, now), now);
  reader.on_response(expected, now);
  if (reader.timeout_at() >= live_->check_reads_at) return;
  live_->check_reads_at = reader.timeout_at();
  set_timer();
}

// One that asks again from the middle of a message is a NAK to the model.
Packet Host::read_request(FlowId flow, PacketKind kind, Psn first, Time now) const {
  Packet request{};
  request.flow = flow;
  request.kind = kind;
  request.sequence = static_cast<uint32_t>(first);
  request.echo = static_cast<uint32_t>(now.ns());
  request.set_size(transport_.nic.data_header + transport_.nic.message_header);
  return reply_to(request);
}

void Host::check_reads(Time now) {
  live_->check_reads_at = Time::never();
  for (const FlowId flow : std::vector(live_->reading)) {
    LiveFlow& live = *connections_[flow].live;
    Reader& reader = *live.reader;
    if (reader.timeout_at() <= now) {
      NicCounters& counters = live_->counters[live.destination.port];
      ++counters.local_ack_timeout_err;
      if (!reader.on_timeout(now)) {
        ++counters.req_transport_retries_exceeded;
        stop_reading(flow);
        continue;
      }
      const Psn expected = connections_[flow].responder.expected();
      send_live_reply(read_request(flow, PacketKind::kNak, expected, now), now);
      send_live_reply(read_request(flow, PacketKind::kReadRequest, reader.last_request(), now),
                      now);
    }
    live_->check_reads_at = std::min(live_->check_reads_at, reader.timeout_at());
  }
}

}  // namespace rocelab
