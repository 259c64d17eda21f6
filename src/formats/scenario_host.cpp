#include <fmt/format.h>

#include <bit>

#include "core/unit_text.h"
#include "formats/scenario_parts.h"
#include "formats/section.h"

namespace rocelab {
namespace {

void read_transport_parameters(Section& section, NicProfile& nic) {
  section.update("latency", nic.latency, {}, 1_ms);
  section.update("send_depth", nic.send_depth, 1, 65536);
  section.update("ack_every", nic.ack_every, 1, 1024);
  section.update("ack_timeout", nic.ack_timeout, {}, 10'000_s);
  section.update("retry_limit", nic.retry_limit, 0, 1000);
  section.update("cnp_interval", nic.cnp_interval, {}, 1_s);
  const size_t window =
      choice_of(section.get("window", "auto"), {"none", "fixed", "scaled", "auto"});
  if (window <= static_cast<size_t>(Window::kScaled)) nic.window = static_cast<Window>(window);
  section.update("paced", nic.paced);
  section.update("acks_obey_pause", nic.acks_obey_pause);
  section.update("ack_after", nic.ack_after, {}, 4096_MiB);
  section.update("chunk", nic.chunk, {}, 4096_MiB);
  section.update("rewind_to_chunk", nic.rewind_to_chunk);
  const std::vector<std::string> baselines{"path", "ns3-pair", "ns3-largest"};
  const Value& baseline = section.get("baseline", baselines[static_cast<size_t>(nic.baseline)]);
  nic.baseline = static_cast<Baseline>(choice_of(baseline, baselines));
}

Bytes read_mtu(const Value& value, const NicProfile& nic) {
  if (nic.any_mtu) return bytes_of(value, 16_B, 9000_B);
  const Bytes mtu = parse_bytes(text_of(value), value.position);
  if (mtu < 256_B || mtu > 4096_B || !std::has_single_bit(static_cast<uint64_t>(mtu.count()))) {
    refuse(value, fmt::format("a RoCE MTU cannot be {}", value.text),
           "Choose 256, 512, 1024, 2048 or 4096. It is the payload of a packet: an Ethernet MTU "
           "of 1500 gives 1024, and one of 9000 gives 4096.");
  }
  return mtu;
}

void read_card_parameters(Section& section, NicProfile& nic) {
  section.update("selective_repeat", nic.selective_repeat);
  section.update("spray", nic.spray);
  section.update("reorder_time", nic.reorder_time, 1_us, 1_s);
  section.update("burst_packets", nic.events.burst_packets, 1, 65535);
  section.update("handler_time", nic.events.handler_time, {}, 1_s);
  section.update("merge_time", nic.events.merge_time, {}, 1_s);
  section.update("print_time", nic.events.print_time, {}, 1_s);
  section.update("event_interval", nic.events.event_interval, {}, 1_ms);
  section.update("clock_start", nic.clock_start, {}, 10'000_s);
  section.update("clock_spread", nic.clock_spread, {}, 10'000_s);
  const std::vector<std::string> answers{"with-times", "without-times", "never"};
  const Value& answering =
      section.get("answers_probes", answers[static_cast<size_t>(nic.answers_probes)]);
  nic.answers_probes = static_cast<ProbeAnswering>(choice_of(answering, answers));
  nic.probe_loss = fraction_of(section.get("probe_loss", "0%"));
}

}  // namespace

std::vector<std::string> host_keys() {
  return {"nic", "nic_params", "tos", "roce_mtu", "message", "cc", "params", "pcc"};
}

HostSettings read_host(Value& value) {
  Section section(value, host_keys());
  HostSettings host;
  const auto profiles = nic_profiles();
  host.nic =
      profiles[choice_of(section.get("nic", std::string(profiles[0].name)), names_of(profiles))];
  Section parameters(
      value["nic_params"],
      {"latency",        "send_depth",      "ack_every",    "ack_timeout",      "retry_limit",
       "cnp_interval",   "window",          "paced",        "acks_obey_pause",  "ack_after",
       "chunk",          "rewind_to_chunk", "baseline",     "selective_repeat", "spray",
       "reorder_time",   "burst_packets",   "handler_time", "merge_time",       "print_time",
       "event_interval", "clock_start",     "clock_spread", "answers_probes",   "probe_loss"});
  read_transport_parameters(parameters, host.nic);
  read_card_parameters(parameters, host.nic);
  host.tos = static_cast<uint8_t>(integer_of(section.get("tos", "106"), 0, 255));
  host.mtu = read_mtu(section.get("roce_mtu", "1024"), host.nic);
  const Bytes usual = host.nic.default_message;
  const Value& message = section.get("message", usual == kWholeFlow ? "flow" : to_string(usual));
  host.message = message.text == "flow" ? kWholeFlow : bytes_of(message, 1_B, 2048_MiB);
  section.get("cc", "dcqcn");
  host.controller = read_controller(value, host.nic);
  return host;
}

}  // namespace rocelab
