#include "fabric/faults.h"

namespace rocelab {
namespace {

// Of two independent chances.
double either(double a, double b) { return a + b - a * b; }

// All that is wrong, at `now`, with what this port sends.
Impairment impairment_of(const Scenario& scenario, LinkEnd port, Time now) {
  const NodeId peer = scenario.topology.far_end(port).node;
  Impairment impairment{.drop = scenario.topology.cable_at(port).loss};
  for (const Fault& fault : scenario.faults) {
    if (now < fault.at || now >= fault.until) continue;
    if (fault.from == port.node && fault.to == peer) {
      impairment.drop = either(impairment.drop, fault.drop);
      impairment.mark = either(impairment.mark, fault.mark);
      impairment.down |= fault.down;
    } else if (fault.from == peer && fault.to == port.node) {
      impairment.down |= fault.down;
    }
  }
  return impairment;
}

void refresh(const Scenario& scenario, const Link& link, Fabric& fabric) {
  for (const LinkEnd end : {link.a, link.b}) {
    fabric.impair(end, impairment_of(scenario, end, fabric.now()));
  }
}

}  // namespace

void schedule_faults(const Scenario& scenario, Fabric& fabric) {
  const Topology& topology = scenario.topology;
  for (const Link& link : topology.links()) {
    if (link.cable.loss == 0) continue;
    for (const LinkEnd end : {link.a, link.b}) fabric.impair(end, {.drop = link.cable.loss});
  }
  for (const Fault& fault : scenario.faults) {
    const auto apply = [&scenario, &topology, &fabric, &fault] {
      for (const LinkId id : topology.node(fault.from).links) {
        const Link& link = topology.links()[id];
        if (link.a.node == fault.to || link.b.node == fault.to) refresh(scenario, link, fabric);
      }
      if (fault.down) fabric.reroute();
    };
    fabric.at(fault.at, apply);
    if (fault.until != Time::never()) fabric.at(fault.until, apply);
  }
}

}  // namespace rocelab
