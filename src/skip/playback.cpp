#include "skip/playback.h"

namespace rocelab {

Playback::Playback(FabricState& state)
    : state_(state),
      fabric_(state.fabric()),
      first_bus_(static_cast<ActorId>(fabric_.scenario().topology.nodes().size())),
      stopped_at_(fabric_.now()),
      timers_(first_bus_ + fabric_.buses().size(), Time::never()) {
  for (const Engine::Lifted& one : fabric_.engine().lift_letters()) {
    const bool is_frame =
        one.to < first_bus_ && one.letter.inlet() < fabric_.node(one.to).port_count();
    is_frame ? frames_.push_back(one) : events_.push(one);
  }
  for (const Nic* const nic : fabric_.hosts()) follow_timer(nic->id());
  for (ServerBus& bus : fabric_.buses()) {
    bus.divert(this);
    follow_timer(bus.id());
  }
}

void Playback::follow_timer(ActorId id) {
  Time next = Time::never();
  if (id >= first_bus_) {
    next = fabric_.buses()[id - first_bus_].agenda().first_time();
  } else {
    for (const Application* const one : nic_at(id).endpoints().applications())
      next = std::min(next, one->timer());
  }
  if (next < timers_[id]) events_.push({timers_[id] = next, id, {kTimer, {}}});
}

void Playback::tell(FlowId flow, bool is_own_request, int64_t count, Time now) {
  const FlowSpec& spec = state_.spec_of(flow);
  const NodeId host = is_own_request ? spec.source : spec.destination;
  is_answering_ = true;
  state_.tap_at(host).tell(*this, flow, is_own_request, count, now);
  is_answering_ = false;
  follow_timer(host);
  ++handled_;
}

void Playback::post(FlowId flow, const WorkRequest& request, Time now) {
  posts_.push_back({now, flow,
                    is_answering_ ? TapEvent::Kind::kPostedInAnswer : TapEvent::Kind::kPosted,
                    request.is_last, request.count, request.size});
}

void Playback::run_until(Time now) {
  while (next_event() <= now) {
    const Engine::Lifted event = events_.top();
    events_.pop();
    handle(event);
    ++handled_;
  }
}

void Playback::handle(const Engine::Lifted& event) {
  const Time now = event.arrival;
  const bool is_timer = event.letter.inlet() == kTimer;
  if (is_timer) {
    if (timers_[event.to] != now) return;
    timers_[event.to] = Time::never();
  }
  if (event.to >= first_bus_) {
    ServerBus& bus = fabric_.buses()[event.to - first_bus_];
    bus.agenda().advance_to(now);
    is_timer ? bus.run({now, now + 1_ps}, {}) : bus.run({now, now}, {&event.letter, 1});
  } else if (is_timer) {
    for (Application* const application : nic_at(event.to).endpoints().applications())
      while (application->timer() <= now) application->on_timer(*this, now);
  } else {
    const auto& rung = event.letter.as<Doorbell>();
    posts_.push_back({now, rung.flow, TapEvent::Kind::kRung, rung.is_last, rung.count, rung.size});
    return;
  }
  follow_timer(event.to);
}

void Playback::post_later(const TapEvent& post) {
  const NodeId host = state_.spec_of(post.flow).source;
  if (post.kind != TapEvent::Kind::kRung) return state_.tap_at(host).post_later(post);
  Engine::Lifted& doorbell = doorbells_.emplace_back(
      Engine::Lifted{post.at, host, {stamp_of(post.at, nic_at(host).port_count()), {}}});
  doorbell.letter.fill(Doorbell{post.size, post.count, post.flow, post.is_last});
}

void Playback::resume(Duration length) {
  for (ServerBus& bus : fabric_.buses()) bus.divert(nullptr);
  for (Engine::Lifted& frame : frames_) frame.arrival = frame.arrival + length;
  frames_.insert(frames_.end(), doorbells_.begin(), doorbells_.end());
  for (; !events_.empty(); events_.pop())
    if (events_.top().letter.inlet() != kTimer) frames_.push_back(events_.top());
  fabric_.engine().resume_at(stopped_at_ + length, std::move(frames_));
}

}  // namespace rocelab
