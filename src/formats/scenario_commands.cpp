#include <fmt/format.h>

#include <charconv>

#include "core/text.h"
#include "formats/scenario_parts.h"
#include "formats/section.h"

namespace rocelab {
namespace {

// A list of 32-bit words, little-endian as the card reads them, or {hex: "fe 00 00 00"}.
std::vector<uint8_t> read_message(Value& value) {
  std::vector<uint8_t> bytes;
  if (value.kind != Value::Kind::kMap) {
    const std::list<Value> words =
        value.kind == Value::Kind::kList ? value.items : std::list{value};
    for (const Value& word : words) {
      const int64_t number = integer_of(word, 0, 0xffffffff);
      for (int shift = 0; shift < 32; shift += 8)
        bytes.push_back(static_cast<uint8_t>(number >> shift));
    }
    return bytes;
  }
  const Value& hex = Section(value, {"hex"}).need("hex", "fe000000");
  const std::string digits = fmt::format("{}", fmt::join(split(text_of(hex), " :\n"), ""));
  for (size_t i = 0; i < digits.size(); i += 2) {
    const char* const pair = &digits[i];
    if (i + 1 == digits.size() ||
        std::from_chars(pair, pair + 2, bytes.emplace_back(), 16).ptr != pair + 2) {
      refuse(hex, "this is not hexadecimal bytes",
             "Write two digits for each, like 'fe 00 00 00'.");
    }
  }
  return bytes;
}

ControllerCommand read_command(Value& value, const Scenario& scenario, const NodeNames& names) {
  Section section(value, {"at", "hosts", "params", "port", "slot", "mailbox", "to"});
  ControllerCommand command;
  command.position = value.position;
  command.at = Time(duration_of(section.get("at", "0us"), {}, kLongestRun));
  const Value& hosts = section.get("hosts", "all");
  if (Value* const parameters = section.find("params"))
    command.parameters = settings_of(*parameters);
  if (const Value* const port = section.find("port")) command.port = integer_of(*port, 0, 7);
  if (const Value* const slot = section.find("slot")) command.slot = slot_of(*slot);
  if (Value* const message = section.find("mailbox")) command.mailbox = read_message(*message);
  command.to_np = choice_of(section.get("to", "rp"), {"rp", "np"}) == 1;
  if (command.parameters.empty() && !command.mailbox) {
    refuse(value, "this command does nothing", "Add 'params: {NAME: 1}' or 'mailbox: [1, 2]'.");
  }

  for (const NodeId id : names.hosts(hosts)) {
    const std::optional<PccSettings>& pcc = scenario.host(id).controller.pcc;
    if (pcc && (!command.to_np || !pcc->np_folder.empty())) {
      command.hosts.push_back(id);
    } else if (hosts.text != "all") {
      command.hosts.clear();
      break;
    }
  }
  if (command.hosts.empty()) {
    refuse(value,
           fmt::format("a command needs a PCC {}program on each of its hosts",
                       command.to_np ? "notification-point " : ""),
           "Name other hosts, or give these one. A built-in controller's parameters cannot change "
           "during a run.");
  }
  return command;
}

}  // namespace

std::vector<ControllerCommand> read_commands(Value& value, const Scenario& scenario,
                                             const NodeNames& names) {
  std::vector<ControllerCommand> commands;
  for (Value& entry : items_of(value, "{at: 1ms, params: {AI: 100}}"))
    commands.push_back(read_command(entry, scenario, names));
  return commands;
}

}  // namespace rocelab
