#include <fmt/format.h>

#include <algorithm>

#include "formats/scenario_parts.h"
#include "formats/section.h"

namespace rocelab {
namespace {

void read_link(const Value& value, const Topology& topology, const NodeNames& names, Fault& fault) {
  if (value.kind != Value::Kind::kList || value.items.size() != 2) {
    refuse(value, "a link is two nodes", "Write it like 'link: [h1, sw0]'.");
  }
  fault.from = names.node(text_of(value.items.front()), value.position);
  fault.to = names.node(text_of(value.items.back()), value.position);
  std::vector<std::string> neighbours;
  for (PortId port = 0; port < topology.node(fault.from).links.size(); ++port) {
    const NodeId neighbour = topology.far_end({fault.from, port}).node;
    if (neighbour == fault.to) return;
    neighbours.push_back(topology.node(neighbour).name);
  }
  refuse(value,
         fmt::format("no link joins {} and {}", topology.node(fault.from).name,
                     topology.node(fault.to).name),
         suggest(topology.node(fault.to).name, neighbours));
}

Fault read_fault(Value& value, const Topology& topology, const NodeNames& names) {
  Section section(value, {"link", "drop", "mark", "down", "at", "until"});
  Fault fault;
  read_link(section.need("link", "[h1, sw0]"), topology, names, fault);
  const Value* const drop = section.find("drop");
  const Value* const mark = section.find("mark");
  const Value* const down = section.find("down");
  if (drop == nullptr && mark == nullptr && down == nullptr) {
    refuse(value, "this fault does nothing", "Add 'drop: 0.1%', 'mark: 1%' or 'down: true'.");
  }
  if (drop != nullptr) fault.drop = fraction_of(*drop);
  if (mark != nullptr) fault.mark = fraction_of(*mark);
  if (down != nullptr) fault.down = flag_of(*down);
  fault.at = Time(duration_of(section.get("at", "0us"), {}, kLongestRun));
  if (const Value* const until = section.find("until")) {
    fault.until = Time(duration_of(*until, {}, kLongestRun));
    if (fault.until <= fault.at) {
      refuse(*until, "the fault ends before it begins", "Make 'until' later than 'at'.");
    }
  }
  return fault;
}

}  // namespace

std::vector<Fault> read_faults(Value& value, const Topology& topology, const NodeNames& names) {
  std::vector<Fault> faults;
  for (Value& entry : items_of(value, "{link: [h1, sw0], drop: 0.1%}")) {
    faults.push_back(read_fault(entry, topology, names));
  }
  return faults;
}

}  // namespace rocelab
