// Finds out which switch each of a set of configuration files is for.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/text.h"
#include "formats/config_files.h"
#include "formats/scenario_parts.h"
#include "formats/section.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

// As a whole word: "leaf1" is in "dc-leaf1.yaml", but not in "leaf12.yaml".
bool mentions(std::string_view text, std::string_view name) {
  const auto is_edge = [&](size_t at) {
    return at >= text.size() || std::isalnum(static_cast<unsigned char>(text[at])) == 0;
  };
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    if (is_edge(at - 1) && is_edge(at + name.size())) return true;
  }
  return false;
}

class ConfigMatcher {
 public:
  ConfigMatcher(const CabledTopology& cabled, const Topology& topology, Inputs& inputs)
      : cabled_(cabled), topology_(topology), inputs_(inputs) {
    for (NodeId id = 0; id < topology.nodes().size(); ++id) {
      if (topology.node(id).is_switch) switches_[topology.node(id).name] = id;
    }
  }

  void read_by_name(Value& map, const NodeNames& names) {
    for (Value& entry : map.items) {
      const std::vector<NodeId> ids = names.nodes(entry.key, entry.position);
      for (Value* const path : one_or_each(entry)) {
        const auto config = read(*path);
        for (const NodeId id : ids) {
          if (!topology_.node(id).is_switch)
            refuse(entry, fmt::format("{} is a host", topology_.node(id).name),
                   "Configs are for switches.");
          give(id, config, *path);
        }
      }
    }
  }

  void read_paths(Value& list) {
    const std::vector<Value*> paths = one_or_each(list);
    for (Value* const path : paths) {
      if (!fs::is_directory(path_of(*path))) {
        match(*path, true, paths.size() == 1);
        continue;
      }
      for (const fs::path& file : config_files_in(path_of(*path))) {
        match(Value::of(file.string(), {to_string(path->position)}), false, false);
      }
    }
  }

  void read_those_of_the_topology() {
    for (auto [name, path] : cabled_.config_of_switch) {
      if (layers_.contains(switches_.at(name))) continue;
      const fs::path file = path_of(path);
      if (path.text.find('\n') == std::string::npos && is_config_file(file)) {
        const auto config = read(path);
        give(switches_.at(name), config, path);
      } else {
        inputs_.remark(path.position,
                       "The config that this names is missing, or is neither NVUE nor SONiC, so "
                       "the switch gets the common one.");
      }
    }
  }

  std::map<NodeId, ConfigLayers> finish(Value& switches) && {
    switches.erase("configs");
    if (layers_.empty()) return {};
    Value& resolved = switches["configs"];
    resolved.kind = Value::Kind::kMap;
    for (auto& [id, files] : files_) {
      files.key = topology_.node(id).name;
      resolved.items.push_back(std::move(files));
    }
    return std::move(layers_);
  }

 private:
  std::shared_ptr<const SwitchConfig> read(Value& path) {
    const TextFile file = inputs_.read(path);
    return read_switch_config(file.text, {file.path, 1}, inputs_);
  }

  void give(NodeId id, const std::shared_ptr<const SwitchConfig>& config, const Value& copy) {
    layers_[id].push_back(config);
    files_[id].append(copy);
  }

  std::string owner_of(const fs::path& path, const std::string& hostname) const {
    const std::string file = path.filename();
    for (const std::string& name :
         {file.substr(0, file.find('.')), hostname, path.parent_path().filename().string()}) {
      if (switches_.contains(name) || cabled_.left_out.contains(name)) return name;
    }
    std::string longest;
    for (const auto& entry : switches_) {
      if (entry.first.size() > longest.size() && mentions(file, entry.first)) longest = entry.first;
    }
    return longest;
  }

  void match(Value path, bool was_named, bool is_alone) {
    const fs::path file = path_of(path);
    const auto config = read(path);
    const std::string hostname = config->hostname();
    const std::string owner = owner_of(file, hostname);
    if (switches_.contains(owner)) {
      give(switches_.at(owner), config, path);
    } else if (owner.empty() && is_alone && hostname.empty()) {
      for (const auto& entry : switches_) give(entry.second, config, path);
    } else if (!owner.empty() || !was_named) {
      inputs_.remark(config->origin, owner.empty() ? "This config is for no switch of the topology."
                                                   : "This config is for a switch that was left "
                                                     "out, as part of the management network.");
    } else {
      std::vector<std::string> names;
      for (const auto& entry : switches_) names.push_back(entry.first);
      const std::string wanted = hostname.empty() ? file.stem().string() : hostname;
      throw InputError(
          config->origin,
          fmt::format("this config is for '{}', and the topology has no such switch", wanted),
          "Name the file after its switch, or set the hostname in it. " + suggest(wanted, names));
    }
  }

  const CabledTopology& cabled_;
  const Topology& topology_;
  Inputs& inputs_;
  std::map<std::string, NodeId> switches_;
  std::map<NodeId, ConfigLayers> layers_;
  std::map<NodeId, Value> files_;
};

}  // namespace

std::map<NodeId, ConfigLayers> read_whole_configs(Value& switches, const CabledTopology& cabled,
                                                  const Topology& topology, const NodeNames& names,
                                                  Inputs& inputs) {
  ConfigMatcher matcher(cabled, topology, inputs);
  Value* const given = switches.find("configs");
  if (given != nullptr && given->kind == Value::Kind::kMap) {
    matcher.read_by_name(*given, names);
  } else if (given != nullptr && given->kind != Value::Kind::kEmpty) {
    matcher.read_paths(*given);
  }
  matcher.read_those_of_the_topology();
  return std::move(matcher).finish(switches);
}

}  // namespace rocelab
