// Adds up what a program counted on each of its NICs.
#include <fmt/format.h>

#include <algorithm>

#include "doca/pcc_program.h"

namespace rocelab {
namespace {

uint64_t combined(DeclaredCounter::Kind kind, uint64_t total, uint64_t value) {
  if (kind == DeclaredCounter::Kind::kSum) return total + value;
  const bool take_least = kind == DeclaredCounter::Kind::kMin && total != 0 && value != 0;
  return take_least ? std::min(total, value) : std::max(total, value);
}

}  // namespace

PccReport PccProgram::report(const Topology& topology) const {
  PccReport report;
  report.name = name_;
  report.tally = shared_.tally;
  if (counts_past_declared()) {
    report.tally.notes["undeclared-counter"] =
        "It wrote past the counters that it declared. On a card, that memory is something else's.";
  }
  report.counters = counter_totals();
  report.histograms = histogram_totals();
  for (const PrintedLine& line : shared_.log.lines()) {
    report.lines.push_back(line.nic == ControllerFault::kNone
                               ? fmt::format("init: {}", line.text)
                               : fmt::format("{} at {} ns: {}", topology.node(line.nic).name,
                                             line.time.ns(), line.text));
  }
  report.lines_dropped = shared_.log.dropped();
  return report;
}

bool PccProgram::counts_past_declared() const {
  for (const DeclaredSlot& slot : slots()) {
    for (const auto& [node, nic] : nics_) {
      const Slot* const live = nic.registry().slot(shared_.settings.port, slot.slot);
      if (live != nullptr &&
          std::ranges::max(std::span(live->counters).subspan(slot.algorithm.counters.size())) != 0)
        return true;
    }
  }
  return false;
}

// Names carry their slot only where a program uses several.
std::vector<PccReport::Counter> PccProgram::counter_totals() const {
  std::vector<PccReport::Counter> totals;
  const std::vector<DeclaredSlot> declared = slots();
  for (const DeclaredSlot& slot : declared) {
    for (size_t id = 0; id < slot.algorithm.counters.size(); ++id) {
      const DeclaredCounter& counter = slot.algorithm.counters[id];
      uint64_t total = 0;
      for (const auto& [node, nic] : nics_) {
        const Slot* const live = nic.registry().slot(shared_.settings.port, slot.slot);
        if (live != nullptr) total = combined(counter.kind, total, live->counters[id]);
      }
      totals.push_back(
          {declared.size() == 1 ? counter.name : fmt::format("{}:{}", slot.slot, counter.name),
           total});
    }
  }
  return totals;
}

std::vector<Histogram> PccProgram::histogram_totals() const {
  std::map<uint32_t, Histogram> by_id;
  for (const auto& [node, nic] : nics_) {
    for (const auto& [id, histogram] : nic.registry().histograms()) {
      const auto [total, is_new] = by_id.try_emplace(id, histogram);
      if (is_new || total->second.bounds != histogram.bounds) continue;
      std::ranges::transform(total->second.counts, histogram.counts, total->second.counts.begin(),
                             std::plus());
    }
  }
  std::vector<Histogram> totals;
  totals.reserve(by_id.size());
  for (auto& [id, histogram] : by_id) totals.push_back(std::move(histogram));
  return totals;
}

}  // namespace rocelab
