#include "formats/sonic/to_qos.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "core/unit_text.h"
#include "formats/nvue/ranges.h"
#include "formats/nvue/values.h"
#include "formats/section.h"
#include "formats/sonic/buffers.h"
#include "scenario/topology.h"

namespace rocelab {
namespace {

constexpr int64_t kHighestTc = 15;
using TcMap = std::array<uint8_t, kHighestTc + 1>;

PriorityMask priorities_in(const SonicEntry& entry, std::string_view field) {
  const Value* const list = entry.find(field);
  if (list == nullptr) return 0;
  PriorityMask mask = 0;
  for (const std::string& n : expand_numbers(list->text, kPriorities - 1, field, list->position)) {
    mask |= bit(nvue::index(n));
  }
  return mask;
}

template <class Map>
void read_map(const SonicEntry& entry, int64_t highest_value, Map& map) {
  map = {};
  for (const auto& [from, to] : entry.fields) {
    Value key = Value::of(from, to.position);
    key.key = "a map's key";
    map[static_cast<size_t>(integer_of(key, 0, std::ssize(map) - 1))] =
        static_cast<uint8_t>(integer_of(to, 0, highest_value));
  }
}

Marking read_wred(const SonicEntry& wred) {
  const std::string_view ecn = wred.text("ecn");
  Marking marking;
  marking.ecn = ecn == "ecn_all" || ecn.starts_with("ecn_green");
  marking.red = !marking.ecn && wred.text("wred_green_enable") == "true";
  const int64_t most = (100'000_MB).count();
  const std::optional<int64_t> min = wred.number("green_min_threshold", 0, most);
  if (!min) return {};
  marking.curve = {
      Bytes::from(*min), Bytes::from(wred.number("green_max_threshold", *min, most).value_or(*min)),
      static_cast<double>(wred.number("green_drop_probability", 0, 100).value_or(100)) / 100};
  return marking;
}

class SonicReader {
 public:
  SonicReader(const SonicTables& tables, Inputs& inputs)
      : tables_(tables), inputs_(inputs), buffers_(tables, result_) {}

  Qos read() && {
    result_.dialect = Dialect::kSonic;
    remark_on_tables();
    std::map<std::string, PortQos, NaturalOrder> ports;
    for (const char* const table : {"PORT", "PORT_QOS_MAP", "QUEUE", "BUFFER_PG"}) {
      for (const auto& entry : tables_.table(table)) {
        const std::string name = entry.first.substr(0, entry.first.find('|'));
        if (name != "global" && name != "CPU" && !ports.contains(name))
          ports[name] = read_port(name);
      }
    }
    result_.profiles[0] = typical(ports);
    for (auto& [name, port] : ports) {
      const SonicEntry& link = tables_.entry("PORT", name);
      port.up = link.text("admin_status") != "down";
      if (const auto mbps = link.number("speed", 100, kFastestLink / 1_Mbps))
        port.speed = 1_Mbps * *mbps;
      result_.assign(name, port);
    }
    for (const auto& [name, link] : tables_.table("PORT")) {
      const std::string alias(link.text("alias"));
      if (!alias.empty() && !ports.contains(alias)) result_.name_of_alias[alias] = name;
    }
    return std::move(result_);
  }

 private:
  void remark_on_tables() {
    for (const char* const name :
         {"TC_TO_DSCP_MAP", "TC_TO_DOT1P_MAP", "SWITCH_TRIMMING", "POLICER"}) {
      const SonicTables::Table& table = tables_.table(name);
      if (table.empty() || table.begin()->second.fields.empty()) continue;
      inputs_.remark(table.begin()->second.fields.begin()->second.position,
                     fmt::format("{} is not modelled, and has no effect.", name));
    }
  }

  PortQos typical(const std::map<std::string, PortQos, NaturalOrder>& ports) {
    std::vector<PortQos> candidates;
    for (const auto& entry : ports) {
      if (entry.second.pausing.is_its_own) candidates.push_back(entry.second);
    }
    if (candidates.empty()) return read_port("");
    return std::ranges::max(
        candidates, {}, [&](const PortQos& port) { return std::ranges::count(candidates, port); });
  }

  PortQos read_port(const std::string& name) {
    PortQos port;
    const SonicEntry& link = tables_.entry("PORT", name);
    port.mtu = Bytes::from(link.number("mtu", 68, kLargestMtu.count()).value_or(9100));
    const SonicEntry& maps = tables_.entry("PORT_QOS_MAP", name);
    port.pausing.is_its_own = !maps.fields.empty();
    port.pausing.obeyed = priorities_in(maps, "pfc_enable");
    read_maps(name, maps, port);
    if (link.text("pfc_asym") == "on") port.pausing.obeyed = kEveryPriority;
    port.pausing.cable = cable_delay(300);
    for (const auto& entry : tables_.table("CABLE_LENGTH")) {
      if (const Value* const length = entry.second.find(name)) {
        port.pausing.cable = std::min(parse_cable(length->text, length->position), kLongestDelay);
      }
    }
    if (const SonicEntry* const shaper = tables_.follow(maps, "scheduler", "SCHEDULER")) {
      port.max_rate = rate_in(*shaper, "pir");
    }
    for (uint32_t index = 0; index < kPriorities; ++index) {
      read_queue(tables_.entry("QUEUE", fmt::format("{}|{}", name, index)), port.classes[index]);
      const std::string_view wred =
          tables_.entry("QUEUE", fmt::format("{}|{}", name, index)).text("wred_profile");
      if (!wred.empty()) port.names.marking = sonic_name(wred);
    }
    read_watchdog(tables_.entry("PFC_WD", name), maps, port);
    buffers_.assign_quotas(name, port);
    return port;
  }

  void read_maps(const std::string& name, const SonicEntry& maps, PortQos& port) const {
    TcMap groups{};
    TcMap queues{0, 1, 2, 3, 4, 5, 6, 7};
    if (const SonicEntry* const map =
            tables_.follow(maps, "tc_to_pg_map", "TC_TO_PRIORITY_GROUP_MAP")) {
      read_map(*map, kPriorities - 1, groups);
    } else {
      for (uint8_t tc = 0; tc < kPriorities; ++tc)
        groups[tc] = has_bit(port.pausing.obeyed, tc) ? tc : 0;
    }
    if (const SonicEntry* const map = tables_.follow(maps, "tc_to_queue_map", "TC_TO_QUEUE_MAP")) {
      read_map(*map, kPriorities - 1, queues);
    }
    for (uint32_t tc = 0; tc < kPriorities; ++tc) {
      port.group_of_priority[tc] = groups[tc];
      port.class_of_priority[tc] = queues[tc];
      // A group pauses the priority of its own number.
      if (groups[tc] == tc && has_bit(port.pausing.obeyed, tc) &&
          !buffers_.has_lossy_profile(name, tc))
        port.pausing.lossless |= bit(tc);
    }
    const auto as_priority = [&](uint8_t& tc) {
      if (has_bit(port.pausing.lossless, groups[tc])) {
        tc = groups[tc];
      } else if (tc >= kPriorities) {
        tc = static_cast<uint8_t>((std::ranges::find(queues, queues[tc]) - queues.begin()) %
                                  kPriorities);
      }
    };
    const auto read_trust = [&](const char* field, const char* table, auto& map) {
      const SonicEntry& source =
          maps.find(field) != nullptr ? maps : tables_.entry("PORT_QOS_MAP", "global");
      const SonicEntry* const entry = tables_.follow(source, field, table);
      if (entry == nullptr) return false;
      read_map(*entry, kHighestTc, map);
      std::ranges::for_each(map, as_priority);
      port.names.mapping = sonic_name(source.text(field));
      return true;
    };
    port.trusts_pcp = read_trust("dot1p_to_tc_map", "DOT1P_TO_TC_MAP", port.priority_of_pcp);
    port.trusts_dscp = read_trust("dscp_to_tc_map", "DSCP_TO_TC_MAP", port.priority_of_dscp);
  }

  Rate rate_in(const SonicEntry& scheduler, std::string_view field) {
    const int64_t bytes_a_second = scheduler.number(field, 0, kFastestLink.bps() / 8).value_or(0);
    if (bytes_a_second == 0 || scheduler.text("meter_type") != "packets")
      return Rate::from_bps(bytes_a_second * 8);
    inputs_.remark(scheduler.find(field)->position,
                   "A shaper in packets a second is not modelled, and has no effect.");
    return {};
  }

  void read_queue(const SonicEntry& queue, ClassSettings& settings) {
    settings.weight = 1;
    if (const SonicEntry* const scheduler = tables_.follow(queue, "scheduler", "SCHEDULER")) {
      const Value* const type = scheduler->find("type");
      const bool strict = type != nullptr && choice_of(*type, {"strict", "dwrr", "wrr"}) == 0;
      settings.weight =
          strict ? 0 : static_cast<int32_t>(scheduler->number("weight", 1, 255).value_or(1));
      settings.min_rate = rate_in(*scheduler, "cir");
      settings.max_rate = rate_in(*scheduler, "pir");
    }
    if (const SonicEntry* const wred = tables_.follow(queue, "wred_profile", "WRED_PROFILE")) {
      settings.marking = read_wred(*wred);
    }
  }

  static void read_watchdog(const SonicEntry& entry, const SonicEntry& maps, PortQos& port) {
    const std::optional<int64_t> detection = entry.number("detection_time", 1, 60'000);
    if (!detection || entry.text("action") == "alert") return;
    const PriorityMask chosen = priorities_in(maps, "pfcwd_sw_enable");
    const Duration poll = 1_ms * *detection;
    const Duration restoration =
        1_ms * entry.number("restoration_time", 1, 60'000).value_or(*detection * 2);
    port.watchdog = {.priorities = chosen != 0 ? chosen : port.pausing.obeyed,
                     .poll = poll,
                     .polls_to_act = 1,
                     .polls_to_restore = divide_up(restoration, poll),
                     .drops = entry.text("action") != "forward"};
  }

  const SonicTables& tables_;
  Inputs& inputs_;
  Qos result_;
  SonicBuffers buffers_;
};

}  // namespace

Qos sonic_qos(const SonicTables& tables, Inputs& inputs) {
  return SonicReader(tables, inputs).read();
}

}  // namespace rocelab
