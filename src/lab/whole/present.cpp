#include "lab/whole/present.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "core/unit_text.h"
#include "formats/node_names.h"
#include "formats/yaml.h"
#include "lab/session.h"
#include "lab/whole/traffic.h"

namespace rocelab {
namespace {

Value text_value(std::string text) { return Value::of(std::move(text), {}); }

class Presenter {
 public:
  Presenter(Lab& lab, std::string inputs)
      : lab_(lab),
        topology_(lab.topology()),
        names_(topology_),
        inputs_(std::move(inputs)),
        root_(parse_yaml(lab.loaded().resolved_yaml, {})) {}

  PresentScenario write() && {
    for (Value& entry : root_["nodes"].items) {
      const NodeId first = names_.nodes(entry.key, {})[0];
      if (topology_.node(first).is_switch && lab_.switch_at(first).runs_nvue) entry.erase("config");
    }
    root_["nodes"].items.remove_if([](const Value& entry) { return entry.items.empty(); });
    for (const Switch* const node : lab_.fabric().switches())
      root_["switches"]["configs"].erase(nvue_name(node->id()));
    move_inputs(root_);
    for (const Switch* const node : lab_.fabric().switches()) add_switch(node->id());
    if (root_["switches"]["configs"].items.empty()) root_["switches"].erase("configs");
    for (const NodeId host : topology_.hosts()) add_host(host);
    add_traffic();
    return {to_yaml(root_), std::move(files_)};
  }

 private:
  std::string nvue_name(NodeId id) const {
    return lab_.switch_at(id).runs_nvue ? topology_.node(id).name : "";
  }

  void move_inputs(Value& value) {
    for (Value& item : value.items) move_inputs(item);
    const std::vector<TextFile>& copies = lab_.loaded().inputs.copies();
    const auto copy = std::ranges::find(copies, value.text, &TextFile::path);
    if (copy == copies.end()) return;
    value.text = inputs_ + value.text.substr(value.text.find('/'));
    files_.push_back({value.text, copy->text});
  }

  void add_switch(NodeId id) {
    if (nvue_name(id).empty()) return;
    const std::string path =
        fmt::format("{}/{}/startup.yaml", inputs_, file_name_for(nvue_name(id)));
    files_.push_back({path, lab_.switch_at(id).applied.to_yaml()});
    root_["switches"]["configs"].set(nvue_name(id), text_value(path));
  }

  // It must come after every other that names the host.
  Value& entry_for(NodeId host) {
    Value& nodes = root_["nodes"];
    std::string key = topology_.node(host).name;
    const auto names_it = [&](const Value& entry) {
      return std::ranges::count(names_.nodes(entry.key, {}), host) > 0;
    };
    const auto last = std::find_if(nodes.items.rbegin(), nodes.items.rend(), names_it);
    if (last != nodes.items.rend() && last->key == key) return *last;
    while (nodes.find(key) != nullptr) key += "," + topology_.node(host).name;
    return nodes[key];
  }

  void add_host(NodeId id) {
    const HostSettings& now = lab_.scenario().host(id);
    const HostSettings& first = lab_.first_settings(id);
    const LabHost& host = lab_.host(id);
    Value changes;
    const auto set = [&](std::string_view key, const auto& value) {
      changes.set(key, text_value(fmt::to_string(value)));
    };
    if (now.link_mtu != first.link_mtu || host.active_mtu != first.mtu) {
      set("mtu", now.link_mtu.count());
      set("roce_mtu", host.active_mtu.count());
    }
    if (now.nic.pause_priorities != first.nic.pause_priorities)
      set("pfc", now.nic.pause_priorities == 0 ? "none" : list_of(now.nic.pause_priorities));
    if (now.trusts_dscp != first.trusts_dscp || now.priority_of_dscp != first.priority_of_dscp)
      add_trust(now, changes);
    for (size_t port = 0; now.addresses != first.addresses && port < now.addresses.size(); ++port) {
      Words texts;
      for (const HostAddress address : now.addresses[port]) texts.push_back(to_string(address));
      changes["address"].append(
          text_value(texts.empty() ? "none" : fmt::format("{}", fmt::join(texts, ", "))));
    }
    // A scenario has one device for a port, and one default ToS for a host: the newest.
    Words devices = first.devices;
    for (const RdmaDevice& device : host.devices) {
      devices[device.port.port] = device.name;
      if (device.cm_tos != first.cm_tos) set("cm_tos", device.cm_tos);
    }
    for (size_t port = 0; devices != first.devices && port < devices.size(); ++port)
      changes["device"].append(text_value(devices[port]));
    add_firmware(now, first, changes);
    if (!changes.items.empty()) {
      Value& entry = entry_for(id);
      for (const Value& change : changes.items) {
        if (!change.key.ends_with("params")) entry.set(change.key, change);
        for (const Value& one : change.key.ends_with("params") ? change.items : std::list<Value>())
          entry[change.key].set(one.key, one);
      }
    }
    for (const PortId port : host.set_down) {
      Value& fault = root_["faults"].append({});
      fault.set("link", text_value(topology_.place_name({id, port})));
      fault.set("down", text_value("true"));
    }
  }

  static void add_firmware(const HostSettings& now, const HostSettings& first, Value& changes) {
    if (now.card.mlxconfig != first.card.mlxconfig) {
      changes["card"].set("doca", text_value(to_string(now.card.doca)));
      for (const auto& entry : now.card.mlxconfig)
        changes["card"]["mlxconfig"].set(entry.first, text_value(std::to_string(entry.second)));
    }
    if (now.nic.cnp_tos != first.nic.cnp_tos)
      changes.set("cnp_tos", text_value(std::to_string(now.nic.cnp_tos)));
    if (now.nic.cnp_interval != first.nic.cnp_interval)
      changes["nic_params"].set("cnp_interval", text_value(to_string(now.nic.cnp_interval)));
    // Those from the firmware are in no file.
    for (const Setting& setting : now.controller.parameters) {
      if (setting.position.source.empty())
        changes["params"].set(setting.name, text_value(setting.text));
    }
  }

  static void add_trust(const HostSettings& host, Value& changes) {
    changes.set("trust", text_value(host.trusts_dscp ? "dscp" : "pcp"));
    changes.set("priority", text_value("none"));
    Value& map = changes["dscp_priorities"];
    for (uint32_t dscp = 0; host.trusts_dscp && dscp < kDscpValues; ++dscp) {
      if (host.priority_of_dscp[dscp] != by_top_bits()[dscp])
        map.set(std::to_string(dscp), text_value(std::to_string(host.priority_of_dscp[dscp])));
    }
  }

  // A test that is running becomes WRITE flows, long enough for a controller to settle.
  void add_traffic() {
    for (const auto& [stream, flows] : running_traffic(lab_)) {
      if (stream.is_scenarios || stream.kind == "real") continue;
      Value& entry = root_["traffic"].append({})["flows"];
      entry.set("from", text_value(topology_.node(stream.source).name));
      entry.set("to", text_value(topology_.node(stream.destination).name));
      entry.set("qps", text_value(std::to_string(flows.size())));
      entry.set("size", text_value(to_string(std::max(100_MB / std::ssize(flows), 1_MB))));
      entry.set("tos", text_value(std::to_string(stream.tos)));
    }
  }

  Lab& lab_;
  const Topology& topology_;
  NodeNames names_;
  std::string inputs_;
  Value root_;
  std::vector<TextFile> files_;
};

}  // namespace

PresentScenario present_scenario(Lab& lab, const std::string& inputs) {
  return Presenter(lab, inputs).write();
}

}  // namespace rocelab
