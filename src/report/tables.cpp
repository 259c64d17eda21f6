#include "report/tables.h"

#include <fmt/format.h>

#include <iterator>
#include <ostream>

namespace rocelab {
namespace {

template <class T>
std::string only_if(bool known, T value) {
  return known ? fmt::to_string(value) : "";
}

// Keeps a long table from filling the memory.
void pass_on(std::string& csv, std::ostream& file) {
  constexpr size_t kPiece = 65536;
  if (csv.size() < kPiece) return;
  file << csv;
  csv.clear();
}

std::string threshold_text(Bytes threshold) {
  return only_if(threshold != Bytes::max(), threshold.count());
}

}  // namespace

// A spreadsheet takes a leading sign for a formula, and an apostrophe for the mark of text.
std::string csv_text(std::string_view text) {
  std::string field = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return text.find_first_of(",\"\n\r") == std::string_view::npos ? field
                                                                 : fmt::format("\"{}\"", field);
}

void flows_csv(const Topology& topology, const Results& results, std::ostream& file) {
  std::string csv =
      "id,src,dst,size_bytes,start_ns,fct_ns,ideal_ns,slowdown,delivered_bytes,goodput_gbps,cnps,"
      "retransmitted_packets,limited_by\n";
  for (size_t id = 0; id < results.flows.size(); ++id) {
    const FlowResult& flow = results.flows[id];
    fmt::format_to(
        std::back_inserter(csv), "{},{},{},{},{},{},{},{},{},{:.6f},{},{},{}\n", id,
        csv_text(topology.node(flow.spec.source).name),
        csv_text(topology.node(flow.spec.destination).name),
        only_if(flow.is_sized(), flow.spec.size.count()), flow.spec.start.ns(),
        only_if(flow.finished(), flow.lifetime().ns()), only_if(flow.is_sized(), flow.ideal.ns()),
        flow.finished() ? fmt::format("{:.6f}", flow.slowdown()) : "", flow.delivered.count(),
        flow.goodput().gbps(), flow.outcome.cnps, flow.outcome.retransmitted_packets,
        flow.started() ? name_of(flow.outcome.limited_by) : "not-started");
    pass_on(csv, file);
  }
  file << csv;
}

std::string events_csv(const Results& results) {
  std::string csv =
      "time_ns,clock_ns,type,subtype,flags,slot,sn,packets,bytes,merged,rtt_ns,word0,word1,word2,"
      "rate_in,rate_out,rtt_req";
  for (size_t word = 0; word < EventRecord().context.size(); ++word)
    csv += fmt::format(",ctx{}", word);
  csv += '\n';
  for (const PccReport& report : results.controllers) {
    for (const EventRecord& event : report.tally.log) {
      const std::string_view type = kEventNames[event.type];
      const auto& words = event.words;
      fmt::format_to(
          std::back_inserter(csv), "{},{},{},{},{},{},{},{},{},{},{},{},{},{},{:d},{}\n",
          event.time.ns(), event.clock, type, event.subtype, event.flags, event.slot, event.serial,
          only_if(type == "tx", words[1] >> 16U), only_if(type == "tx", (words[1] & 0xffffU) * 32),
          only_if(type != "tx" && type != "rtt", words[2]),
          only_if(type == "rtt", event.clock - words[0]), fmt::join(words, ","), event.rate_in,
          event.rate_out, event.asked_for_probe, fmt::join(event.context, ","));
    }
  }
  return csv;
}

void ports_csv(const Topology& topology, const Results& results, std::ostream& file) {
  std::string csv =
      "node,port,peer,speed_gbps,tx_packets,tx_bytes,rx_packets,rx_bytes,utilization,drops,"
      "link_drops,buffer_drops,no_route_drops,ecn_marks,pause_frames_sent,pause_frames_received,"
      "paused_ns,queue_mean_bytes,queue_p99_bytes,queue_max_bytes,headroom_bytes\n";
  for (const PortResult& port : results.ports) {
    const PortEvents& events = port.events;
    const auto out = std::back_inserter(csv);
    fmt::format_to(
        out, "{},{},{},{},{},{},{},{},{:.6f},", csv_text(topology.node(port.end.node).name),
        csv_text(topology.port_name(port.end)),
        csv_text(topology.place_name(topology.far_end(port.end))),
        topology.cable_at(port.end).speed.gbps(), port.sent.frames, port.sent.bytes.count(),
        port.received.frames, port.received.bytes.count(), port.utilization);
    fmt::format_to(out, "{},{},{},{},{},{},{},{},", port.drops(), events.lost_on_link.frames,
                   events.buffer_drops.frames, events.no_route_drops.frames, events.ecn_marks,
                   events.pauses_sent, events.pauses_received, port.paused.ns());
    fmt::format_to(out, "{},{},{},{}\n", port.queue.mean.count(), port.queue.p99.count(),
                   port.queue.max.count(), port.headroom.size.count());
    pass_on(csv, file);
  }
  file << csv;
}

void qos_csv(const Topology& topology, const Results& results, std::ostream& file) {
  std::string csv =
      "node,port,index,rx_packets,rx_bytes,lossless,headroom_discards,shared_buffer_discards,"
      "group_max_bytes,group_limit_bytes,tx_packets,tx_bytes,queue_discards,red_discards,"
      "watchdog_discards,watchdog_actions,ecn_marks,queue_max_bytes,ecn_min_bytes,ecn_max_bytes,"
      "queue_limit_bytes,pause_frames_received,paused_ns,pause_frames_sent,pausing_ns\n";
  const auto out = std::back_inserter(csv);
  for (const PortResult& port : results.ports) {
    for (const QosCounters& row : port.qos) {
      fmt::format_to(out, "{},{},{},", csv_text(topology.node(port.end.node).name),
                     csv_text(topology.port_name(port.end)), row.index);
      fmt::format_to(out, "{},{},{:d},{},{},{},{},", row.group.received.frames,
                     row.group.received.bytes.count(), row.lossless, row.group.headroom_discards,
                     row.group.shared_buffer_discards, row.group_fill.peak.count(),
                     row.group.received.frames > 0 ? threshold_text(row.group_fill.threshold) : "");
      const ClassCounters& queue = row.queue;
      fmt::format_to(out, "{},{},{},{},{},{},{},{},{},{},{},", queue.sent.frames,
                     queue.sent.bytes.count(), queue.buffer_discards, queue.red_discards,
                     queue.watchdog_discards, queue.deadlocks, queue.ecn_marks,
                     row.queue_fill.peak.count(), threshold_text(row.ecn.min),
                     threshold_text(row.ecn.max),
                     queue.sent.frames > 0 ? threshold_text(row.queue_fill.threshold) : "");
      fmt::format_to(out, "{},{},{},{}\n", row.pauses_received.frames,
                     row.pauses_received.time.ns(), row.pauses_sent.frames,
                     row.pauses_sent.time.ns());
    }
    pass_on(csv, file);
  }
  file << csv;
}

}  // namespace rocelab
