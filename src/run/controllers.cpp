#include "run/controllers.h"

#include <fmt/format.h>

#include <algorithm>

#include "cc/builtin.h"
#include "doca/pcc_algorithm.h"

namespace rocelab {
namespace {

bool is_same(const ControllerChoice& a, const ControllerChoice& b) {
  return a.name == b.name &&
         std::ranges::equal(a.parameters, b.parameters, [](const Setting& x, const Setting& y) {
           return x.name == y.name && x.text == y.text;
         });
}

}  // namespace

Controllers::Controllers(const Scenario& scenario) {
  const std::vector<HostSettings>& hosts = scenario.host_settings;
  for (const HostSettings& host : hosts) {
    const ControllerChoice& choice = host.controller;
    const auto first = std::ranges::find_if(
        hosts, [&](const HostSettings& other) { return is_same(other.controller, choice); });
    if (&*first != &host) {
      by_settings_.push_back(by_settings_[static_cast<size_t>(first - hosts.begin())]);
      continue;
    }
    if (choice.is_folder) {
      auto program =
          std::make_unique<PccAlgorithm>(choice.name, choice.parameters, choice.position);
      try {
        program->rehearse();
      } catch (const ControllerFault& fault) {
        fault_ = fault;
      }
      programs_.push_back(program.get());
      owned_.push_back(std::move(program));
    } else {
      const Builtin& builtin = *find_builtin(choice.name);
      owned_.push_back(builtin.make(Parameters(builtin.parameters, choice.parameters)));
    }
    by_settings_.push_back(owned_.back().get());
  }
}

std::vector<ControllerReport> Controllers::reports(const Topology& topology) const {
  std::vector<ControllerReport> reports;
  for (const PccAlgorithm* const program : programs_) {
    ControllerReport& report = reports.emplace_back();
    report.name = program->name();
    for (const auto& [name, total] : program->counters()) report.counters.push_back({name, total});
    for (const PrintedLine& line : program->log().lines()) {
      report.lines.push_back(line.nic == ControllerFault::kNone
                                 ? fmt::format("init: {}", line.text)
                                 : fmt::format("{} at {} ns: {}", topology.node(line.nic).name,
                                               line.time.ns(), line.text));
    }
    report.lines_dropped = program->log().dropped();
  }
  return reports;
}

}  // namespace rocelab
