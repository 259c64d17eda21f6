#include "report/terminal.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "core/text.h"
#include "core/unit_text.h"
#include "report/collective_table.h"
#include "report/fault_cost_table.h"
#include "report/headline.h"
#include "report/job_words.h"
#include "report/skip_report.h"

namespace rocelab {
namespace {

constexpr size_t kWidth = 88;
constexpr size_t kLabelWidth = 14;

// Breaks text between words, and indents every line but the first. Text after a line break is
// quoted, and stays as it is.
std::string wrapped(std::string_view text, size_t indent) {
  const std::string_view quoted = text.substr(std::min(text.find('\n'), text.size()));
  text.remove_suffix(quoted.size());
  std::string lines;
  size_t column = indent;
  for (const std::string_view word : split(text, " ")) {
    if (column > indent) {
      const bool fits = column + 1 + word.size() <= kWidth;
      lines += fits ? " " : fmt::format("\n{:{}}", "", indent);
      column = fits ? column + 1 : indent;
    }
    lines += word;
    column += word.size();
  }
  for (const std::string_view line : split(quoted, "\n"))
    lines += fmt::format("\n{:{}}{}", "", indent, line);
  return lines + "\n";
}

// In characters, as fmt pads.
size_t width_of(std::string_view text) {
  return static_cast<size_t>(
      std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
}

std::string row(std::string_view label, std::string_view text) {
  return fmt::format("  {:<{}}{}", label, kLabelWidth - 2, wrapped(text, kLabelWidth));
}

std::string flows_line(const Results& results) {
  const auto [sized, finished, lasting] = count_flows(results);
  const int64_t endless = std::ssize(results.flows) - sized - lasting;
  std::vector<std::string> parts;
  if (sized > 0 || endless + lasting == 0) {
    parts.push_back(
        fmt::format("{} of {} finished", fmt::group_digits(finished), fmt::group_digits(sized)));
  }
  if (endless > 0)
    parts.push_back(fmt::format("{} without a size ran", fmt::group_digits(endless)));
  if (lasting > 0) parts.push_back(count_of(lasting, "lasting queue pair"));
  return fmt::format("{}, in {}", fmt::join(parts, " and "), rounded(results.end - results.start));
}

std::string limits_line(const Results& results) {
  std::map<Limit, int64_t> counts;
  for (const FlowResult& flow : results.flows) {
    if (flow.started() && flow.carries_data()) ++counts[flow.outcome.limited_by];
  }
  std::multimap<int64_t, Limit, std::greater<>> by_count;
  for (const auto& [limit, count] : counts) by_count.emplace(count, limit);
  std::vector<std::string> parts;
  for (const auto& [count, limit] : by_count) {
    parts.push_back(fmt::format("{} ({})", name_of(limit), count_of(count, "flow")));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string hosts_of(const Scenario& scenario, const PccReport& report) {
  std::vector<NodeId> hosts = scenario.topology.hosts();
  std::erase_if(hosts, [&](NodeId id) {
    return std::ranges::count(report.host_settings, scenario.settings_of_node[id]) == 0;
  });
  if (hosts.empty()) return "";
  return " on " + some_nodes(scenario.topology, hosts);
}

std::string counters_line(const PccReport& report) {
  std::vector<std::string> parts;
  for (const auto& [name, total] : report.counters) {
    parts.push_back(fmt::format("{} {}", name, fmt::group_digits(total)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string fabric_rows(const Scenario& scenario, const Results& results) {
  const Totals& totals = results.totals;
  std::string text = row("Flows", flows_line(results));
  if (totals.fairness) {
    text += row("Goodput", fmt::format("{:.2f} Gb/s in all, fairness {:.3f}", totals.goodput.gbps(),
                                       *totals.fairness));
  }
  if (!totals.goodput.is_zero()) {
    if (const std::string limits = limits_line(results); !limits.empty())
      text += row("Limited by", limits);
  }
  if (const auto& slowdown = totals.slowdown) {
    text += row("Slowdown", fmt::format("{:.2f} median, {:.2f} p95, {:.2f} p99", slowdown->p50,
                                        slowdown->p95, slowdown->p99));
  }
  if (totals.busiest_port) {
    text += row("Queue", fmt::format("{} mean, {} p99, {} max, at {}", rounded(totals.queue.mean),
                                     rounded(totals.queue.p99), rounded(totals.queue.max),
                                     scenario.topology.place_name(*totals.busiest_port)));
  }
  text += row("Loss", fmt::format("{}, {} sent again", count_of(totals.drops, "drop"),
                                  count_of(totals.retransmitted_packets, "packet")));
  text += row("Signals", fmt::format("{}, {}, {}", count_of(totals.ecn_marks, "ECN mark"),
                                     count_of(totals.cnps, "CNP"),
                                     count_of(totals.pause_frames, "pause frame")));
  if (const auto& background = results.background) {
    text +=
        row("Background", fmt::format("{} delivered, of {} sent", rounded(background->delivered),
                                      rounded(background->sent)));
  }
  for (const PccReport& report : results.controllers) {
    if (report.counters.empty()) continue;
    const std::string whose = results.controllers.size() == 1
                                  ? ""
                                  : fmt::format("{}{}: ", report.name, hosts_of(scenario, report));
    text += row("Counters", whose + counters_line(report));
  }
  return text;
}

}  // namespace

FlowCounts count_flows(const Results& results) {
  FlowCounts counts;
  for (const FlowResult& flow : results.flows) {
    counts.sized += flow.is_sized() ? 1 : 0;
    counts.finished += flow.is_sized() && flow.finished() ? 1 : 0;
    counts.lasting += flow.spec.is_lasting ? 1 : 0;
  }
  return counts;
}

bool used_the_fabric(const Results& results) {
  return results.jobs.empty() || results.flows.size() > 0 || results.background.has_value();
}

std::string some_nodes(const Topology& topology, const std::vector<NodeId>& nodes) {
  if (nodes.empty()) return "no host";
  const std::string& first = topology.node(nodes[0]).name;
  return nodes.size() == 1
             ? first
             : fmt::format("{} and {}", first, count_of(std::ssize(nodes) - 1, "other"));
}

std::string scenario_heading(const Scenario& scenario) {
  std::set<std::string> controllers;
  const std::vector<NodeId> hosts = scenario.topology.hosts();
  for (const NodeId id : hosts) {
    controllers.insert(scenario.host(id).controller.short_name());
  }
  const int64_t switches = std::ssize(scenario.topology.nodes()) - std::ssize(hosts);
  return fmt::format("{}, {}, controller {}, seed {}", count_of(std::ssize(hosts), "host"),
                     count_of(switches, "switch"), fmt::join(controllers, " and "), scenario.seed);
}

std::string terminal_paragraph(std::string_view text) { return wrapped(text, 0); }

std::string terminal_summary(const Scenario& scenario, const Results& results,
                             const RunCost& cost) {
  const Totals& totals = results.totals;
  std::string text = fmt::format("{}\n{}\n\n", wrapped(headline_of(scenario, results).text(), 0),
                                 scenario_heading(scenario));
  text += terminal_jobs(scenario, results);
  if (used_the_fabric(results)) {
    text += fabric_rows(scenario, results);
  } else {
    text.pop_back();
  }
  if (!results.collectives.empty()) text += "\n" + collective_table(results);
  if (results.fault_cost) {
    text += fmt::format("\n{}\n{}", wrapped(fault_cost_in_words(scenario.topology, results), 0),
                        terminal_table(fault_cost_rows(results)));
  }
  text += terminal_findings(results.findings);
  return text + fmt::format("\nModelled {} in {:.2f} s{}. Digest {}.\n",
                            count_of(totals.packet_hops, "packet-hop"), cost.wall_seconds,
                            skipped_hops_in_words(results), results.digest);
}

std::string terminal_findings(const std::vector<Finding>& findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("\n{} [{}] {}\n  {}", name_of(finding.severity), finding.code,
                        finding.where, wrapped(finding.message, 2));
    if (!finding.command.empty())
      text += fmt::format("    {}\n", replaced(finding.command, "\n", "\n    "));
  }
  return text;
}

std::string terminal_verdict(const std::vector<Finding>& findings) {
  const auto count = [&](Severity severity) {
    return std::ranges::count(findings, severity, &Finding::severity);
  };
  return fmt::format("{}, {}.", count_of(count(Severity::kError), "error"),
                     count_of(count(Severity::kWarning), "warning"));
}

std::string terminal_table(const Rows& rows) {
  std::vector<size_t> widths(rows[0].size());
  for (const auto& cells : rows) {
    for (size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], width_of(cells[i]));
  }
  std::string text;
  for (const auto& cells : rows) {
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) line += fmt::format("  {:<{}}", cells[i], widths[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string terminal_printed(const Results& results) {
  constexpr int64_t kMostShown = 12;
  std::string text;
  for (const PccReport& report : results.controllers) {
    const int64_t shown = std::min(std::ssize(report.lines), kMostShown);
    for (int64_t i = 0; i < shown; ++i) {
      text += fmt::format("{}: {}\n", report.name, report.lines[static_cast<size_t>(i)]);
    }
    const int64_t more = std::ssize(report.lines) - shown + report.lines_dropped;
    if (more > 0) {
      text += fmt::format("{}: and {}; with -o DIR, see DIR/controller.log\n", report.name,
                          count_of(more, "more line"));
    }
  }
  return text;
}

std::string controller_log(const Results& results) {
  std::string text;
  for (const PccReport& report : results.controllers) {
    for (const std::string& line : report.lines) text += fmt::format("{}: {}\n", report.name, line);
    if (report.lines_dropped > 0) {
      text += fmt::format("{}: {} did not fit\n", report.name,
                          count_of(report.lines_dropped, "more line"));
    }
  }
  return text;
}

}  // namespace rocelab
