#include "formats/scenario/file.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/pasted.h"
#include "core/text.h"
#include "core/unit_text.h"
#include "formats/ns3/keys.h"
#include "formats/ns3/long_links.h"
#include "formats/scenario/file_options.h"
#include "formats/scenario/overrides.h"
#include "formats/scenario/parts.h"
#include "formats/scenario/port_speeds.h"
#include "formats/scenario/recorded_jobs.h"
#include "formats/scenario/schedules.h"
#include "formats/scenario/servers.h"
#include "formats/scenario/skip.h"
#include "formats/section.h"
#include "formats/yaml.h"
#include "routing/configured/network.h"
#include "scenario/graph_job.h"

namespace rocelab {
namespace {

void apply_changes(Value& root, const ScenarioChanges& changes, Inputs& inputs) {
  entries_of(root);
  if (const std::optional<std::string>& name = changes.controller)
    set_controller_everywhere(root, Value::of(*name, {"controller " + *name}), inputs);
  for (const std::string& assignment : changes.assignments) {
    if (is_file_option(assignment)) {
      apply_file_option(root, assignment);
    } else {
      apply_assignment(root, assignment);
    }
  }
  if (changes.log_events) root.set("log_events", Value::of(*changes.log_events, {"--events"}));
  if (changes.seed) root.set("seed", Value::of(*changes.seed, {"--seed"}));
  for (const std::string& assignment : changes.varied) apply_assignment(root, assignment, "--vary");
  apply_profile(root, inputs);
  if (changes.edit) changes.edit(root, inputs);
}

// Takes out those that name ns-3's own keys, as lines of its config.
void take_ns3_lines(std::vector<std::string>& assignments, std::string_view option,
                    std::vector<TextFile>& lines) {
  std::erase_if(assignments, [&](const std::string& assignment) {
    const std::string key = assignment.substr(0, assignment.find('='));
    if (!Ns3Keys::is_key(key)) return false;
    lines.push_back(
        {fmt::format("{} {}", option, key), std::string(assignment).replace(key.size(), 1, " ")});
    return true;
  });
}

SeriesSettings read_series(Value& value) {
  Section section(value, keys_at("series"));
  SeriesSettings series{.points = {}, .flows = {}, .position = value.position};
  if (const Value* const points = section.find("points"))
    series.points = integer_of(*points, 16, 65536);
  if (Value* const flows = section.find("flows")) {
    for (const Value* const flow : one_or_each(*flows))
      series.flows.push_back(static_cast<uint32_t>(integer_of(*flow, 0, kMostFlows)));
    std::ranges::sort(series.flows);
    series.flows.erase(std::unique(series.flows.begin(), series.flows.end()), series.flows.end());
  }
  return series;
}

void read_forwarding(Section& section, const NodeNames& names, Inputs& inputs, Scenario& scenario) {
  if (const Value* const forwarding = section.find("forwarding"))
    scenario.ignores_configured_routes = choice_of(*forwarding, choices_at("forwarding")) == 1;
  Value* const routes = section.find("routes");
  if (routes == nullptr) return;
  const bool would_follow = follows_configs(scenario);
  scenario.routes = read_routes(*routes, scenario.topology, names);
  if (would_follow && !scenario.routes.empty()) {
    inputs.remark(routes->position,
                  "These routes are laid over shortest paths, so the VLANs, VRFs, ACLs and routing "
                  "in the switches' configs are not followed. Give them as static routes in the "
                  "configs, or set 'forwarding: shortest'.");
  }
}

void read_tree(Value& root, const ScenarioChanges& changes, const Cabling* cabling,
               LoadedScenario& loaded) {
  Inputs& inputs = loaded.inputs;
  Scenario& scenario = loaded.scenario;
  Section section(root, keys_at(""));
  if (const Value* const config = section.find("ns3_config"))
    refuse(*config, "'ns3_config' cannot be set here", "Write it in a YAML scenario's own file.");
  scenario.seed = static_cast<uint64_t>(
      integer_of(section.get("seed", "1"), 0, std::numeric_limits<int64_t>::max()));
  if (const Value* const stop = section.find("stop")) {
    scenario.stop = Time(duration_of(*stop, 1_ns, kLongestRun));
    scenario.stop_position = stop->position;
  }
  scenario.skip = read_skip(section.get("skip", "exact"), inputs);
  CabledTopology cabled =
      read_topology(section.need("topology", "{star: {hosts: 17}}"), cabling, inputs);
  cabled.has_every_cable = cabling == nullptr;
  scenario.topology = std::move(cabled.topology);
  constexpr size_t kMostNamed = 50'000'000;
  const NodeNames names(scenario.topology, kMostNamed);
  loaded.nvue_configs = read_devices(root, cabled, names, inputs, scenario);
  const bool is_adaptive = scenario.routes_adaptively();
  for (HostSettings& host : scenario.host_settings) host.follow_routing(is_adaptive);
  follow_lanes(root["topology"], cabled, scenario, inputs);
  read_links(root["topology"], names, inputs, scenario);
  show_guesses(cabled, scenario, inputs);
  read_servers(root, cabled, scenario, inputs);
  make_room_for_long_links(scenario, loaded.nvue_configs, inputs);
  for (NodeId id = 0; id < scenario.topology.nodes().size(); ++id) {
    if (scenario.topology.node(id).is_switch)
      check_ecn_speeds(scenario.topology, id, scenario.switch_at(id).qos, root["switches"]);
  }
  read_forwarding(section, names, inputs, scenario);
  check_outside_hosts(scenario, !changes.needs_traffic);
  scenario.traffic = read_traffic(root["traffic"], scenario, names, inputs, changes.needs_traffic);
  read_convergence(root["convergence"], scenario);
  read_faults(root["faults"], names, scenario);
  if (Value* const captures = section.find("capture"))
    scenario.captures = read_captures(*captures, names);
  read_commands(root["commands"], names, scenario);
  if (Value* const series = section.find("series")) scenario.series = read_series(*series);
  for (const ControllerCommand& command : scenario.commands) {
    if (command.at >= scenario.stop)
      inputs.remark(command.position, "This command comes after the run has stopped.");
  }
  if (const Value* const flow = section.find("log_events")) {
    scenario.log_events_of = integer_of(*flow, 0, kMostFlows);
    scenario.log_events_position = flow->position;
  }
}

void read_changed_tree(Value& root, const ScenarioChanges& changes, const Cabling* cabling,
                       LoadedScenario& loaded) {
  loaded.is_changed_by_flags = changes.controller || changes.seed || changes.edit ||
                               !changes.assignments.empty() || !changes.varied.empty();
  if (Value* const origin = root.find("origin")) loaded.origin = read_origin(*origin);
  if (loaded.origin) keep_instant_routes(root, loaded.inputs);
  root.erase("origin");
  read_tree(root, changes, cabling, loaded);

  const std::vector<std::string> order = keys_at("");
  root.items.sort([&](const Value& a, const Value& b) {
    return std::ranges::find(order, a.key) < std::ranges::find(order, b.key);
  });
  loaded.resolved_yaml = to_yaml(root);
}

// Sections are merged, and all else is replaced.
void lay_over_ns3_config(const Value& own, Value& section) {
  for (const Value& entry : own.items) {
    if (entry.kind == Value::Kind::kText) override_setting(section, entry);
  }
  for (const Value& entry : own.items) {
    if (entry.kind == Value::Kind::kMap && section.at(entry.key).kind == Value::Kind::kMap) {
      lay_over_ns3_config(entry, section[entry.key]);
    } else if (entry.kind == Value::Kind::kMap || entry.kind == Value::Kind::kList) {
      section.set(entry.key, entry);
    }
  }
}

// `own` is the rest of a scenario that names the config.
void read_ns3_scenario(const TextFile& file, ScenarioChanges changes, LoadedScenario& loaded,
                       const Value& own = {}) {
  std::vector<TextFile> lines;
  take_ns3_lines(changes.assignments, "--set", lines);
  take_ns3_lines(changes.varied, "--vary", lines);
  Ns3Config config = read_ns3_config(file, loaded.inputs, lines);
  loaded.scenario.log_pauses = true;
  loaded.scenario.queue_sampling = config.queue_sampling;
  lay_over_ns3_config(own, config.scenario);
  apply_changes(config.scenario, changes, loaded.inputs);
  complete_ns3_config(config, loaded.inputs);
  read_changed_tree(config.scenario, changes, nullptr, loaded);
  bool runs_as_simai = std::ranges::any_of(changes.assignments, is_file_option);
  const std::vector<Traffic>& traffic = loaded.scenario.traffic;
  const auto job = std::ranges::find_if(traffic, &Traffic::job);
  if (job != traffic.end()) {
    loaded.inputs.guess(job->position,
                        "A job's queue pairs outlast its messages, so they have no lines in the "
                        "config's fct file. With -o DIR, flows.csv has them, and summary.json the "
                        "job's times.");
  }
  for (const Traffic& one : traffic)
    runs_as_simai |= one.job() != nullptr && one.job()->source == GraphJob::Source::kTrace;
  withhold_ns3_outputs(config, runs_as_simai, loaded.inputs);
  loaded.ns3_outputs = config.outputs;
}

}  // namespace

LoadedScenario read_scenario(const TextFile& file, const ScenarioChanges& changes) {
  LoadedScenario loaded;
  loaded.name = std::filesystem::path(file.path).filename();
  loaded.inputs.add_source(file.path);
  refuse_misplaced_schedule(file, "a scenario");
  if (is_ns3_config(file)) {
    read_ns3_scenario(file, changes, loaded);
    return loaded;
  }
  refuse_lone_training_file(file);
  Value root = Value::map({file.path, 1});
  if (!changes.needs_traffic && read_cabling(file)) {
    root["topology"].set("file", Value::of(file.path, {file.path}));
  } else {
    root = parse_yaml(file.text, {file.path, 1});
  }
  if (root.kind != Value::Kind::kMap) {
    refuse(root, "this is neither a YAML scenario nor an ns-3 config",
           "A scenario has at least 'topology:' and 'traffic:'; see examples/incast.yaml.");
  }
  if (const Value named = root.at("ns3_config"); named.kind != Value::Kind::kEmpty) {
    const TextFile config{path_of(named), read_pasted_file(path_of(named), named.position)};
    if (!is_ns3_config(config))
      refuse(named, fmt::format("{} is not an ns-3 config", named.text),
             "Name one like SimAI.conf.");
    loaded.inputs.add_source(config.path);
    root.erase("ns3_config");
    read_ns3_scenario(config, changes, loaded, root);
    return loaded;
  }
  read_scenario_tree(std::move(root), changes, nullptr, loaded);
  return loaded;
}

void read_scenario_tree(Value root, const ScenarioChanges& changes, const Cabling* cabling,
                        LoadedScenario& loaded) {
  apply_changes(root, changes, loaded.inputs);
  read_changed_tree(root, changes, cabling, loaded);
}

TextFile read_named_file(const std::filesystem::path& path) {
  refuse_lone_chakra_file(path);
  return {path.string(), read_pasted_file(path, {path.string()})};
}

LoadedScenario load_scenario(const std::filesystem::path& path, const ScenarioChanges& changes) {
  return read_scenario(read_named_file(path), changes);
}

}  // namespace rocelab
