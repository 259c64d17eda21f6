#include <fmt/format.h>

#include <bit>

#include "cc/builtin.h"
#include "core/unit_text.h"
#include "formats/scenario_parts.h"
#include "formats/section.h"

namespace rocelab {
namespace {

void read_nic_parameters(Value& value, NicProfile& nic) {
  Section section(value, {"latency", "send_depth", "ack_every", "ack_timeout", "retry_limit",
                          "cnp_interval", "window", "paced", "acks_obey_pause", "ack_after",
                          "chunk", "rewind_to_chunk", "baseline"});
  section.update("latency", nic.latency, {}, 1_ms);
  section.update("send_depth", nic.send_depth, 1, 65536);
  section.update("ack_every", nic.ack_every, 1, 1024);
  section.update("ack_timeout", nic.ack_timeout, {}, 10'000_s);
  section.update("retry_limit", nic.retry_limit, 0, 1000);
  section.update("cnp_interval", nic.cnp_interval, {}, 1_s);
  const size_t window =
      choice_of(section.get("window", "auto"), {"none", "fixed", "scaled", "auto"});
  if (window <= static_cast<size_t>(Window::kScaled)) nic.window = static_cast<Window>(window);
  section.update("paced", nic.paced);
  section.update("acks_obey_pause", nic.acks_obey_pause);
  section.update("ack_after", nic.ack_after, {}, 4096_MiB);
  section.update("chunk", nic.chunk, {}, 4096_MiB);
  section.update("rewind_to_chunk", nic.rewind_to_chunk);
  const std::vector<std::string> baselines{"path", "ns3-pair", "ns3-largest"};
  const Value& baseline = section.get("baseline", baselines[static_cast<size_t>(nic.baseline)]);
  nic.baseline = static_cast<Baseline>(choice_of(baseline, baselines));
}

Bytes read_mtu(const Value& value, const NicProfile& nic) {
  if (nic.any_mtu) return bytes_of(value, 16_B, 9000_B);
  const Bytes mtu = parse_bytes(text_of(value), value.position);
  if (mtu < 256_B || mtu > 4096_B || !std::has_single_bit(static_cast<uint64_t>(mtu.count()))) {
    refuse(value, fmt::format("a RoCE MTU cannot be {}", value.text),
           "Choose 256, 512, 1024, 2048 or 4096. It is the payload of a packet: an Ethernet MTU "
           "of 1500 gives 1024, and one of 9000 gives 4096.");
  }
  return mtu;
}

ControllerChoice read_controller(Value& name, Value& parameters) {
  ControllerChoice choice{.name = text_of(name), .parameters = {}, .position = name.position};
  for (const Value& entry : entries_of(parameters)) {
    choice.parameters.push_back({entry.key, text_of(entry), entry.position});
  }
  if (const Builtin* const builtin = find_builtin(choice.name)) {
    for (const Setting& setting : Parameters(builtin->parameters, choice.parameters).resolved()) {
      if (parameters.find(setting.name) != nullptr) continue;
      parameters.set(setting.name, Value::of(setting.text, name.position));
    }
    return choice;
  }

  const std::filesystem::path folder = path_of(name);
  if (name.text.empty() || !std::filesystem::is_directory(folder)) {
    if (std::filesystem::exists(folder) || name.text.find('/') != std::string::npos) {
      refuse(name, fmt::format("there is no folder {}", folder.string()),
             "Name the folder that holds the controller's C files.");
    }
    refuse(name, fmt::format("'{}' is neither a built-in controller nor a folder", name.text),
           suggest(name.text, names_of(builtins())));
  }
  choice.is_folder = true;
  choice.name = name.text = std::filesystem::canonical(folder).string();
  return choice;
}

}  // namespace

std::vector<std::string> host_keys() {
  return {"nic", "nic_params", "tos", "roce_mtu", "message", "cc", "params"};
}

HostSettings read_host(Value& value) {
  Section section(value, host_keys());
  HostSettings host;
  const auto profiles = nic_profiles();
  host.nic =
      profiles[choice_of(section.get("nic", std::string(profiles[0].name)), names_of(profiles))];
  read_nic_parameters(value["nic_params"], host.nic);
  host.tos = static_cast<uint8_t>(integer_of(section.get("tos", "106"), 0, 255));
  host.mtu = read_mtu(section.get("roce_mtu", "1024"), host.nic);
  const Bytes usual = host.nic.default_message;
  const Value& message = section.get("message", usual == kWholeFlow ? "flow" : to_string(usual));
  host.message = message.text == "flow" ? kWholeFlow : bytes_of(message, 1_B, 2048_MiB);
  Value& controller = section.get("cc", "dcqcn");
  host.controller = read_controller(controller, value["params"]);
  return host;
}

}  // namespace rocelab
