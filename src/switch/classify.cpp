// From a switch's configuration to the tables that its frames read.
#include "switch/ecn.h"
#include "switch/switch.h"

namespace rocelab {

Switch::Switch(NodeId id, ShardContext& shard)
    : Node(id, shard),
      egress_(port_count()),
      forwarding_cache_(port_count()),
      classifier_of_port_(port_count()),
      buffer_(shard.scenario.switch_at(id).asic, plan_buffer(shard.scenario, id),
              Random(shard.scenario.seed, Stream::kAdmission, id)),
      random_(shard.scenario.seed, Stream::kMarking, id),
      asic_(shard.scenario.switch_at(id).asic),
      details_(port_count()) {
  for (Egress& egress : egress_) egress.queues.fill(Egress::kNoQueue);
  program_ports();
  on_routes_changed();
}

void Switch::program_ports() {
  classifiers_.clear();
  rates_.clear();
  rewrites_dscp_ = false;
  for (PortId port = 0; port < port_count(); ++port) program_port(port);
  is_adaptive_ = shard().scenario.switch_at(id()).qos.adaptive_routing;
  is_all_adaptive_ = std::ranges::all_of(egress_, &Egress::is_adaptive);
  if (port_count() == 0) return;
  const Classified usual = classifiers_[0][dscp_of(shard().scenario.host_settings[0].tos)];
  usual_group_ = usual.group;
  usual_class_ = egress_[0].class_of_priority[usual.priority];
  usual_treatment_ = ForwardingDecision{0, usual.priority, usual_group_, usual_class_,
                                        ForwardingDecision::Kind::kPlain}
                         .treatment();
  holds_strangers_ = !buffer_.holds_nothing();
}

void Switch::program_port(PortId port) {
  const PortQos& qos = qos_of(port);
  Classifier classifier{};
  const DscpMap priorities = shard().scenario.priorities_at({id(), port}, qos);
  for (uint32_t dscp = 0; dscp < kDscpValues; ++dscp)
    classifier[dscp] = {priorities[dscp], qos.group_of_priority[priorities[dscp]],
                        qos.rewrites_dscp};
  const auto known = std::ranges::find(classifiers_, classifier) - classifiers_.begin();
  if (known == std::ssize(classifiers_)) classifiers_.push_back(classifier);
  classifier_of_port_[port] = static_cast<uint16_t>(known);

  rewrites_dscp_ |= qos.rewrites_dscp;
  rates_.push_back(port_at(port).rate);
  Egress& egress = egress_[port];
  egress.class_of_priority = qos.class_of_priority;
  egress.scheduler = Scheduler(qos, asic_.round_robin_by_packet);
  egress.is_adaptive = qos.takes_adaptive_routing;
  egress.is_shaped = Shaper::is_needed(qos);
  if (egress.is_shaped) detail(port).shaper.emplace(qos, port_at(port).rate);
  egress.policed = policed_classes(port);
}

PriorityMask Switch::policed_classes(PortId port) const {
  if (egress_[port].is_shaped || is_dead_) return kEveryPriority;
  const PortQos& qos = qos_of(port);
  PriorityMask classes = watchdog_.overruled_classes(port);
  for (uint32_t index = 0; index < kPriorities; ++index)
    if (qos.classes[index].marking.red) classes |= bit(index);
  return classes;
}

Marking Switch::marking_of(PortId port, uint32_t traffic_class) const {
  Marking marking =
      shard().scenario.switch_at(id()).qos.marking(qos_of(port), traffic_class, ports()[port].rate);
  marking.curve = as_programmed(marking.curve, asic_);
  return marking;
}

void Switch::make_queue(PortId port, uint32_t traffic_class) {
  egress_[port].queues[traffic_class] = static_cast<uint32_t>(queues_.size());
  Queue& queue = queues_.emplace_back();
  notes_feeders_ = shard().signals.grid.has_value();
  if (notes_feeders_) queue.history.keep_timeline(*shard().signals.grid);
  program_queue(port, traffic_class);
}

void Switch::program_queue(PortId port, uint32_t traffic_class) {
  Queue& queue = queue_at(port, traffic_class);
  buffer_.move_to_pool(queue.account, qos_of(port).classes[traffic_class].quota.pool);
  queue.marking = marking_of(port, traffic_class);
  queue.may_mark_above = queue.marking.relative ? Bytes() : queue.marking.curve.min;
  if (!queue.marking.ecn) queue.may_mark_above = Bytes::max();
}

}  // namespace rocelab
