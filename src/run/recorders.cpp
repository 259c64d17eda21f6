#include "run/recorders.h"

#include <algorithm>

namespace rocelab {

void PauseRecorder::on_pause_frame(LinkEnd receiver, Time now, bool stops) {
  by_node_[receiver.node].push_back({now, receiver, stops});
}

std::vector<PauseRecord> PauseRecorder::records() const {
  std::vector<PauseRecord> all;
  for (const auto& records : by_node_) all.insert(all.end(), records.begin(), records.end());
  std::ranges::stable_sort(all, {}, &PauseRecord::time);
  return all;
}

QueueSampler::QueueSampler(const Topology& topology, const QueueSampling& sampling)
    : sampling_(sampling), by_node_(topology.nodes().size()) {
  Sampled fresh;
  fresh.next_sample = sampling.from;
  fresh.next_snapshot = Time(sampling.snapshot_period *
                             divide_up(sampling.from.since_zero(), sampling.snapshot_period));
  for (NodeId id = 0; id < by_node_.size(); ++id) {
    if (topology.node(id).is_switch) by_node_[id].assign(topology.node(id).links.size(), fresh);
  }
}

void QueueSampler::on_queue_change(LinkEnd port, Time now, Bytes queued) {
  Sampled& sampled = by_node_[port.node][port.port];
  if (now > sampled.next_sample) sample_before(port, now);
  sampled.queued = queued;
}

void QueueSampler::sample_before(LinkEnd port, Time end) {
  Sampled& sampled = by_node_[port.node][port.port];
  end = std::min(end, sampling_.until + 1_ps);
  const auto count_before = [&](Time limit) {
    if (limit <= sampled.next_sample) return;
    const int64_t samples = divide_up(limit - sampled.next_sample, sampling_.period);
    const auto kilobytes = static_cast<size_t>(sampled.queued / 1_KB);
    if (kilobytes >= sampled.counts.size()) sampled.counts.resize(kilobytes + 1);
    sampled.counts[kilobytes] += samples;
    sampled.next_sample = sampled.next_sample + sampling_.period * samples;
  };
  while (sampled.next_snapshot < end) {
    count_before(sampled.next_snapshot + 1_ps);
    sampled.snapshots.push_back({sampled.next_snapshot, port, sampled.counts});
    sampled.next_snapshot = sampled.next_snapshot + sampling_.snapshot_period;
  }
  count_before(end);
}

std::vector<QueueSnapshot> QueueSampler::finish() {
  std::vector<QueueSnapshot> all;
  for (NodeId node = 0; node < by_node_.size(); ++node) {
    for (PortId port = 0; port < by_node_[node].size(); ++port) {
      sample_before({node, port}, Time::never());
      std::ranges::move(by_node_[node][port].snapshots, std::back_inserter(all));
    }
  }
  std::ranges::stable_sort(all, {}, &QueueSnapshot::time);
  return all;
}

}  // namespace rocelab
