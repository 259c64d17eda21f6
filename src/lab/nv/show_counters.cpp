// A port's counters, since they were last cleared, and what its buffers hold.
#include "lab/nv/views.h"

namespace rocelab {
namespace {

using Read = int64_t (*)(const QosCounters&);

constexpr Read kFramesIn = [](const QosCounters& row) { return row.group.received.frames; };
constexpr Read kBytesIn = [](const QosCounters& row) { return row.group.received.bytes.count(); };
constexpr Read kDiscardsIn = [](const QosCounters& row) {
  return row.group.headroom_discards + row.group.shared_buffer_discards;
};
constexpr Read kFramesOut = [](const QosCounters& row) { return row.queue.sent.frames; };
constexpr Read kBytesOut = [](const QosCounters& row) { return row.queue.sent.bytes.count(); };
constexpr Read kDiscardsOut = [](const QosCounters& row) {
  return row.queue.buffer_discards + row.queue.watchdog_discards;
};
constexpr Read kRedDiscards = [](const QosCounters& row) { return row.queue.red_discards; };
constexpr Read kMarks = [](const QosCounters& row) { return row.queue.ecn_marks; };
constexpr Read kPausesIn = [](const QosCounters& row) { return row.pauses_received.frames; };
constexpr Read kPausesOut = [](const QosCounters& row) { return row.pauses_sent.frames; };
constexpr Read kPausedUs = [](const QosCounters& row) { return row.pauses_received.time / 1_us; };
constexpr Read kPausingUs = [](const QosCounters& row) { return row.pauses_sent.time / 1_us; };

class Since {
 public:
  Since(const Shown& shown, PortCounters ClearedCounters::*cleared)
      : now(shown.model(), shown.port, shown.lab.now()),
        then(shown.lab.switch_at(shown.node).cleared[shown.port].*cleared) {}

  int64_t at(uint32_t index, Read read) const {
    return read(now.rows[index]) - read(then.rows[index]);
  }
  int64_t over(PriorityMask indexes, Read read) const {
    int64_t sum = 0;
    for (uint32_t index = 0; index < kPriorities; ++index)
      sum += has_bit(indexes, index) ? at(index, read) : 0;
    return sum;
  }

  PortCounters now;
  const PortCounters& then;
};

// Without a group of its own, RoCE cannot be told from the rest as it comes in.
PriorityMask roce_groups(const PortQos& qos) {
  const RoceClass roce(qos);
  return roce.group == qos.group_of_priority[0] ? 0 : bit(roce.group);
}

BufferUsage usage_over(const Shown& shown, PriorityMask indexes, bool is_ingress) {
  BufferUsage sum;
  for (uint32_t index = 0; index < kPriorities; ++index) {
    if (!has_bit(indexes, index)) continue;
    const BufferUsage one = is_ingress ? shown.model().group_usage(shown.port, index)
                                       : shown.model().queue_usage(shown.port, index);
    sum = {sum.now + one.now, std::max(sum.most, one.most)};
  }
  return sum;
}

void add_received(const Shown& shown, const Since& since, const std::string& kind,
                  PriorityMask groups, View& view) {
  const std::string path = "rx-stats/rx-" + kind + "-stats/";
  const BufferUsage usage = usage_over(shown, groups, true);
  view.row(path + "buffer-max-usage", usage.most);
  view.row(path + "buffer-usage", usage.now);
  view.row(path + "no-buffer-discard", since.over(groups, kDiscardsIn));
  view.row(path + kind + "-bytes", 1_B * since.over(groups, kBytesIn));
  view.row(path + kind + "-packets", since.over(groups, kFramesIn));
  view.row(path + "pg-max-usage", usage.most);
  view.row(path + "pg-usage", usage.now);
}

void add_sent(const Shown& shown, const Since& since, const std::string& kind,
              uint32_t traffic_class, View& view) {
  const std::string path = "tx-stats/tx-" + kind + "-stats/";
  const BufferUsage usage = usage_over(shown, bit(traffic_class), false);
  view.row(path + "buffer-max-usage", usage.most);
  view.row(path + "buffer-usage", usage.now);
  view.row(path + kind + "-bytes", 1_B * since.at(traffic_class, kBytesOut));
  view.row(path + kind + "-packets", since.at(traffic_class, kFramesOut));
  view.row(path + "tc-max-usage", usage.most);
  view.row(path + "tc-usage", usage.now);
  view.row(path + "unicast-no-buffer-discard", since.at(traffic_class, kDiscardsOut));
}

}  // namespace

View roce_counters_view(const Shown& shown) {
  const Since since(shown, &ClearedCounters::roce);
  const PortQos& qos = shown.port_qos();
  const RoceClass roce(qos);
  View view;
  add_received(shown, since, "non-roce", without(kEveryPriority, roce_groups(qos)), view);
  view.row("rx-stats/rx-pfc-stats/pause-duration", since.at(roce.priority, kPausedUs));
  view.row("rx-stats/rx-pfc-stats/pause-packets", since.at(roce.priority, kPausesIn));
  add_received(shown, since, "roce", roce_groups(qos), view);
  add_sent(shown, since, "cnp", qos.class_of_priority[kCnpPriority], view);
  view.row("tx-stats/tx-ecn-stats/ecn-marked-packets", since.over(kEveryPriority, kMarks));
  view.row("tx-stats/tx-pfc-stats/pause-duration", since.at(roce.priority, kPausingUs));
  view.row("tx-stats/tx-pfc-stats/pause-packets", since.at(roce.priority, kPausesOut));
  add_sent(shown, since, "roce", roce.traffic_class, view);
  return view;
}

View all_roce_counters_view(const Shown& shown) {
  View::Table table{{},
                    {},
                    {"Interface", "rx-roce", "rx-non-roce", "tx-roce", "tx-cnp", "ecn-marked",
                     "rx-pause", "tx-pause", "discards"}};
  for (const Shown& one : shown.ports()) {
    const Since since(one, &ClearedCounters::roce);
    const PortQos& qos = one.port_qos();
    const RoceClass roce(qos);
    table.rows.push_back({one.port_name(), since.over(roce_groups(qos), kFramesIn),
                          since.over(without(kEveryPriority, roce_groups(qos)), kFramesIn),
                          since.at(roce.traffic_class, kFramesOut),
                          since.at(qos.class_of_priority[kCnpPriority], kFramesOut),
                          since.over(kEveryPriority, kMarks), since.at(roce.priority, kPausesIn),
                          since.at(roce.priority, kPausesOut),
                          since.over(kEveryPriority, kDiscardsIn) +
                              since.over(kEveryPriority, kDiscardsOut) +
                              since.over(kEveryPriority, kRedDiscards)});
  }
  View view;
  view.add(std::move(table));
  return view;
}

View qos_counters_view(const Shown& shown) {
  const Since since(shown, &ClearedCounters::general);
  View::Table in{
      "ingress-buffer-stats",
      "Ingress Buffer Statistics",
      {"priority-group", "rx-frames", "rx-buffer-discards", "rx-shared-buffer-discards"}};
  View::Table out{"egress-queue-stats",
                  "Egress Queue Statistics",
                  {"traffic-class", "tx-frames", "tx-bytes", "tx-uc-buffer-discards",
                   "ecn-marked-frames", "wred-discards"}};
  View::Table pauses{"pfc-stats",
                     "PFC Statistics",
                     {"switch-priority", "rx-pause-frames", "rx-pause-duration", "tx-pause-frames",
                      "tx-pause-duration"}};
  for (uint32_t index = 0; index < kPriorities; ++index) {
    const int64_t headroom =
        since.at(index, [](const QosCounters& row) { return row.group.headroom_discards; });
    in.rows.push_back(
        {index, since.at(index, kFramesIn), headroom, since.at(index, kDiscardsIn) - headroom});
    out.rows.push_back({index, since.at(index, kFramesOut), 1_B * since.at(index, kBytesOut),
                        since.at(index, kDiscardsOut), since.at(index, kMarks),
                        since.at(index, kRedDiscards)});
    pauses.rows.push_back({index, since.at(index, kPausesIn), since.at(index, kPausedUs),
                           since.at(index, kPausesOut), since.at(index, kPausingUs)});
  }
  View view;
  for (View::Table* const table : {&in, &out, &pauses}) view.add(std::move(*table));
  view.add({"port-stats",
            "Qos Port Statistics",
            {"Counter", "Receive", "Transmit"},
            {{"ecn-marked-packets", "n/a", since.over(kEveryPriority, kMarks)},
             {"mc-buffer-discards", 0, "n/a"},
             {"pause-frames", since.now.events.pauses_received - since.then.events.pauses_received,
              since.now.events.pauses_sent - since.then.events.pauses_sent}}});
  return view;
}

View port_counters_view(const Shown& shown) {
  const Since since(shown, &ClearedCounters::general);
  const FrameCount in = since.now.received - since.then.received;
  const FrameCount out = since.now.sent - since.then.sent;
  const auto dropped = [&](FrameCount PortEvents::*counter) {
    return (since.now.events.*counter - since.then.events.*counter).frames;
  };
  View view;
  view.row("in-bytes", in.bytes);
  view.row("in-drops",
           dropped(&PortEvents::no_route_drops) + since.over(kEveryPriority, kDiscardsIn));
  view.row("in-pkts", in.frames);
  view.row("out-bytes", out.bytes);
  view.row("out-drops",
           since.over(kEveryPriority, kDiscardsOut) + since.over(kEveryPriority, kRedDiscards));
  view.row("out-errors", dropped(&PortEvents::lost_on_link));
  view.row("out-pkts", out.frames);
  return view;
}

View watchdog_view(const Shown& shown) {
  const Since since(shown, &ClearedCounters::deadlocks);
  const PortQos& qos = shown.port_qos();
  View::Table table{"status", "PFC WD Status", {"traffic-class", "status", "deadlock-count"}};
  for (uint32_t index = 0; index < kPriorities; ++index) {
    table.rows.push_back(
        {index, has_bit(shown.model().overruled_classes(shown.port), index) ? "DEADLOCK" : "OK",
         since.at(index, [](const QosCounters& row) { return row.queue.deadlocks; })});
  }
  View view;
  view.setting("state", qos.watchdog.priorities != 0 ? "enabled" : "disabled");
  view.add(std::move(table));
  return view;
}

View buffer_view(const Shown& shown) {
  const PortCounters counters(shown.model(), shown.port, shown.lab.now());
  const auto limit = [](Bytes threshold) {
    return threshold == Bytes::max() ? Cell("inf") : Cell(threshold);
  };
  View::Table groups{"ingress-priority-group",
                     "Buffer Statistics - Ingress Priority Group",
                     {"priority-group", "lossless", "threshold", "current-usage", "max-usage"}};
  View::Table queues{"egress-traffic-class",
                     "Buffer Statistics - Egress Traffic Class",
                     {"traffic-class", "threshold", "current-usage", "max-usage"}};
  const PortQos& qos = shown.port_qos();
  for (const QosCounters& row : counters.rows) {
    const BufferUsage in = shown.model().group_usage(shown.port, row.index);
    const BufferUsage out = shown.model().queue_usage(shown.port, row.index);
    if (PortQos::members(qos.group_of_priority, row.index, kEveryPriority) != 0)
      groups.rows.push_back({row.index, row.lossless ? "yes" : "no",
                             limit(row.group_fill.threshold), in.now, in.most});
    if (PortQos::members(qos.class_of_priority, row.index, kEveryPriority) != 0)
      queues.rows.push_back({row.index, limit(row.queue_fill.threshold), out.now, out.most});
  }
  View view;
  view.add(std::move(groups));
  view.add(std::move(queues));
  return view;
}

}  // namespace rocelab
