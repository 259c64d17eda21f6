#include "run/flow_feed.h"

namespace rocelab {
namespace {

constexpr size_t kDrawnAtOnce = 64;
// Finding what is over takes a look at every node and every frame.
constexpr size_t kDrawnBetweenLooks = 32'768;

}  // namespace

FlowFeed::FlowFeed(const Scenario& scenario, const Workload& workload, Fabric& fabric)
    : scenario_(scenario), workload_(workload), fabric_(fabric), log_(workload.queue_pairs) {
  for (const Workload::Entry& entry : workload.entries) {
    fabric.add_flows(entry.first, entry.listed);
    if (!entry.drawn) continue;
    sources_.push_back({*entry.drawn, entry.first + static_cast<FlowId>(entry.listed.size())});
    next_start_ = std::min(next_start_, entry.drawn->next_start());
  }
}

void FlowFeed::draw_more() {
  while (next_start_ < fabric_.next_window_end()) {
    const auto next_of = [](const Source& source) { return source.draw.next_start(); };
    Source& source = *std::ranges::min_element(sources_, {}, next_of);
    for (size_t i = 0; i < kDrawnAtOnce && next_of(source) != Time::never();
         ++i, ++drawn_since_logging_)
      fabric_.add_flow(source.next_id++, source.draw.take());
    next_start_ = next_of(*std::ranges::min_element(sources_, {}, next_of));
  }
  if (drawn_since_logging_ >= kDrawnBetweenLooks) log_what_is_over();
}

// A frame may outlive its flow, and must then find it as it was.
void FlowFeed::log_what_is_over() {
  drawn_since_logging_ = 0;
  forget_ideals_if_changed();
  const FlowTable& table = fabric_.flows();
  std::vector<bool> is_in_use(table.specs().size() / FlowTable::kBlockSize + 1);
  fabric_.for_each_frame(
      [&](const Packet& frame) { is_in_use[frame.flow / FlowTable::kBlockSize] = true; });
  const auto is_over = [&](FlowId flow) {
    if (flow >= workload_.flows || !table.has(flow)) return false;
    const Connection& connection = table.connections()[flow];
    return connection.outcome.state != SenderOutcome::State::kNotStarted &&
           connection.at_source.application == nullptr;
  };
  for (const size_t block : std::set(table.blocks())) {
    auto [flow, end] = table.range_of(block);
    while (flow < end && is_over(flow)) ++flow;
    if (flow == end && !is_in_use[block]) log_block(block, fabric_.now());
  }
}

void FlowFeed::log_block(size_t block, Time now) {
  const FlowTable& table = fabric_.flows();
  const auto [first, end] = table.range_of(block);
  std::vector<FlowResult> run;
  for (FlowId id = first; id <= end; ++id) {
    const bool is_known = id < end && table.has(id);
    if (!is_known || id >= workload_.queue_pairs) {
      if (!run.empty()) log_.put(id - static_cast<FlowId>(run.size()), run);
      run.clear();
    }
    if (!is_known) continue;
    const FlowSpec& spec = table.specs()[id];
    const Connection& connection = table.connections()[id];
    const Bytes delivered = connection.receiver().delivered() + connection.skipped;
    if (spec.is_background()) {
      BackgroundTotals& totals = background_ ? *background_ : background_.emplace();
      totals.sent += connection.acked_so_far();
      totals.delivered += delivered;
    } else {
      const SenderOutcome outcome = connection.outcome_at(now);
      run.push_back({spec, outcome,
                     ideal_of(spec, connection.baseline.completion, outcome.changed_path),
                     delivered});
    }
  }
  fabric_.forget_flows(block);
}

Duration FlowFeed::ideal_of(const FlowSpec& spec, Duration pinned, bool changed_path) {
  if (!ideals_) ideals_.emplace(scenario_, fabric_.baselines(), fabric_.baselines().routes());
  return ideals_->of({spec, fabric_.transport_of(spec.source), pinned, changed_path});
}

void FlowFeed::finish(Time now, Results& results) {
  forget_ideals_if_changed();
  for (const size_t block : std::set(fabric_.flows().blocks())) {
    if (block * FlowTable::kBlockSize < workload_.flows) log_block(block, now);
  }
  for (Source& source : sources_) {
    std::vector<FlowResult> unstarted;
    while (source.draw.next_start() != Time::never()) {
      const FlowSpec spec = source.draw.take();
      unstarted.push_back(
          {spec, {}, ideal_of(spec, fabric_.baseline_of(spec).completion, false), {}});
      if (unstarted.size() < FlowTable::kBlockSize && source.draw.next_start() != Time::never())
        continue;
      log_.put(source.next_id, unstarted);
      source.next_id += static_cast<FlowId>(unstarted.size());
      unstarted.clear();
    }
  }
  results.flows = log_;
  results.background = background_;
}

}  // namespace rocelab
