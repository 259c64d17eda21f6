#include "formats/ns3/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "cc/builtin.h"
#include "core/unit_text.h"
#include "formats/ns3/keys.h"
#include "formats/section.h"
#include "formats/words.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

// Traffic starts here by that simulator's convention, and LINK_DOWN counts from it.
constexpr Duration kTrafficStart = 2_s;

struct Mode {
  int64_t number;
  std::string_view algorithm;
  Window window;  // The algorithm's own.
  bool uses_ecn;
  // Each parameter, and the key that sets it.
  std::vector<std::pair<std::string, std::string>> parameters;
};

Mode mode_of(const Value& word) {
  const std::vector<Mode> modes{
      {0, "none", Window::kNone, false, {}},
      {1,
       "dcqcn-ns3",
       Window::kNone,
       true,
       {{"g", "EWMA_GAIN"},
        {"alpha_period", "ALPHA_RESUME_INTERVAL"},
        {"decrease_period", "RATE_DECREASE_INTERVAL"},
        {"increase_period", "RP_TIMER"},
        {"fast_recovery_rounds", "FAST_RECOVERY_TIMES"},
        {"clamp_target", "CLAMP_TARGET_RATE"},
        {"ai_rate", "RATE_AI"},
        {"hai_rate", "RATE_HAI"},
        {"min_rate", "MIN_RATE"}}},
      {3,
       "hpcc",
       Window::kScaled,
       false,
       {{"eta", "U_TARGET"},
        {"max_stage", "MI_THRESH"},
        {"ai_rate", "RATE_AI"},
        {"min_rate", "MIN_RATE"},
        {"fast_react", "FAST_REACT"},
        {"per_hop", "MULTI_RATE"},
        {"skip_empty_hops", "SAMPLE_FEEDBACK"}}},
      {7,
       "timely",
       Window::kNone,
       false,
       {{"ai_rate", "RATE_AI"}, {"hai_rate", "RATE_HAI"}, {"min_rate", "MIN_RATE"}}},
      {8,
       "dctcp",
       Window::kScaled,
       true,
       {{"g", "EWMA_GAIN"}, {"ai_rate", "DCTCP_RATE_AI"}, {"min_rate", "MIN_RATE"}}},
  };
  const int64_t number = parse_integer(word.text, word.position);
  for (const Mode& mode : modes) {
    if (mode.number == number) return mode;
  }
  refuse(word,
         number == 10 ? "CC_MODE 10, HPCC-PINT, is not modelled"
                      : fmt::format("there is no CC_MODE {}", number),
         "Choose 1 (DCQCN), 3 (HPCC), 7 (TIMELY), 8 (DCTCP) or 0 (none).");
}

// A value of ours, blamed on the word that it was made from.
Value from(const Value& word, std::string text) {
  return Value::of(std::move(text), word.position);
}

Value with_unit(const Value& word, std::string_view unit) {
  parse_number(word.text, word.position);
  return from(word, fmt::format("{}{}", word.text, unit));
}

Value opposite(const Value& word) { return from(word, flag_of(word) ? "false" : "true"); }

// A bare rate is in bits a second, and a timer drops any fraction of a microsecond.
Value parameter_from(const Value& word, ParameterUnit unit) {
  const std::optional<double> bare = plain_number(word.text);
  if (bare && unit == ParameterUnit::kMbps) return with_unit(word, "b/s");
  if (bare && unit == ParameterUnit::kMicroseconds) {
    return from(word, fmt::format("{}", std::floor(*bare)));
  }
  return word;
}

void translate_hosts(const Ns3Keys& keys, const Mode& mode, Value& hosts) {
  hosts.set("nic", from(keys["CC_MODE"], "ns3-hpcc"));
  hosts.set("roce_mtu", keys["PACKET_PAYLOAD_SIZE"]);
  hosts.set("cc", from(keys["CC_MODE"], std::string(mode.algorithm)));
  const auto known = find_builtin(mode.algorithm)->parameters;
  for (const auto& [name, key] : mode.parameters) {
    const ParameterUnit unit = std::ranges::find(known, name, &Parameter::name)->unit;
    hosts["params"].set(name, parameter_from(keys[key], unit));
  }

  if (mode.algorithm == "timely") hosts["params"].set("t_high", from(keys["CC_MODE"], "500"));

  Value& nic = hosts["nic_params"];
  nic.set("ack_after", keys["L2_ACK_INTERVAL"]);
  nic.set("chunk", keys["L2_CHUNK_SIZE"]);
  nic.set("rewind_to_chunk", keys["L2_BACK_TO_ZERO"]);
  nic.set("acks_obey_pause", opposite(keys["ACK_HIGH_PRIO"]));
  nic.set("paced", keys["RATE_BOUND"]);
  nic.set("baseline",
          from(keys["GLOBAL_T"], flag_of(keys["GLOBAL_T"]) ? "ns3-largest" : "ns3-pair"));
  // Left at `auto` where it can be, so that --cc brings the other algorithm's window with it.
  const Value& has_window = keys["HAS_WIN"];
  if (!flag_of(has_window)) {
    if (mode.window != Window::kNone) nic.set("window", from(has_window, "none"));
  } else if (!flag_of(keys["VAR_WIN"])) {
    nic.set("window", from(has_window, "fixed"));
  } else if (mode.window != Window::kScaled) {
    nic.set("window", from(has_window, "scaled"));
  }
}

void translate_ecn(const Ns3Keys& keys, const Mode& mode, Value& ecn) {
  struct Map {
    std::string key;
    std::string_view field;
    std::string_view unit;
  };
  std::map<int64_t, Value> by_speed;
  for (const Map& map : {Map{"KMIN_MAP", "min", "KB"}, Map{"KMAX_MAP", "max", "KB"},
                         Map{"PMAX_MAP", "probability", ""}}) {
    const std::vector<Value>& words = keys.all(map.key);
    for (size_t i = 0; i < words.size(); i += 2) {
      const int64_t bps = parse_integer(words[i].text, words[i].position);
      Value& curve = by_speed[bps];
      curve.position = words[i].position;
      curve.set("speed", from(words[i], to_string(Rate::from_bps(bps))));
      curve.set(map.field, with_unit(words[i + 1], map.unit));
    }
  }
  if (!flag_of(keys["ENABLE_QCN"]) || (by_speed.empty() && !mode.uses_ecn)) {
    ecn.kind = Value::Kind::kText;
    ecn.text = "false";
    return;
  }
  ecn.position = keys["KMIN_MAP"].position;
  if (!mode.uses_ecn) {
    // A speed that the maps leave out is then no fault, and never marks.
    Value& any_speed = ecn.append({});
    for (const char* const field : {"min", "max"}) any_speed.set(field, from(ecn, "1TB"));
  }
  for (auto& [bps, curve] : by_speed) ecn.append(std::move(curve));
}

void translate_switches(const Ns3Keys& keys, const Mode& mode, Value& switches) {
  switches.position = keys["BUFFER_SIZE"].position;
  switches.set("asic", from(switches, "ns3-hpcc"));
  switches["asic_params"].set("buffer", with_unit(keys["BUFFER_SIZE"], "MiB"));
  switches["asic_params"].set("telemetry_scale", keys["INT_MULTI"]);
  translate_ecn(keys, mode, switches["ecn"]);
  // There, a pause of no length is a resume.
  if (plain_number(keys["PAUSE_TIME"].text) == 0)
    switches.set("pfc", from(keys["PAUSE_TIME"], "false"));
}

void translate_link_down(const Ns3Keys& keys, Value& root) {
  if (!keys.has("LINK_DOWN")) return;
  const std::vector<Value>& words = keys.all("LINK_DOWN");
  const Duration after = duration_of(with_unit(words[0], "us"), {}, kLongestRun);
  if (after.is_zero()) return;
  Value& fault = root["faults"].append({});
  fault.position = words[0].position;
  fault["link"].append(words[1]);
  fault["link"].append(words[2]);
  fault.set("down", from(words[0], "true"));
  fault.set("at", from(words[0], to_string(kTrafficStart + after)));
}

// Paths start beside the config, or else in the working directory, as ns-3's do.
fs::path base_of(const Value& word) {
  fs::path beside = fs::path(word.position.source).parent_path();
  return !fs::exists(beside / word.text) && fs::exists(word.text) ? fs::path() : beside;
}

Value input_file(const Value& word) {
  return from(word, fs::absolute(base_of(word) / word.text).lexically_normal().string());
}

}  // namespace

bool is_ns3_config(const TextFile& file) {
  for (Words words(file); !words.at_end(); words.take("word")) {
    if (words.at_line_start() && Ns3Keys::is_key(words.peek())) return true;
  }
  return false;
}

Ns3Config read_ns3_config(const TextFile& file, Inputs& inputs,
                          const std::vector<TextFile>& changes) {
  Ns3Keys keys(file, inputs);
  for (const TextFile& change : changes) keys.read(change, inputs);
  const Mode mode = mode_of(keys["CC_MODE"]);
  Ns3Config config;
  Value& root = config.scenario;
  root.position = {file.path, 1};
  root.set("stop", with_unit(keys["SIMULATOR_STOP_TIME"], "s"));
  root["topology"].set("file", input_file(keys["TOPOLOGY_FILE"]));
  root["topology"].set("loss", keys["ERROR_RATE_PER_LINK"]);
  translate_switches(keys, mode, root["switches"]);
  translate_hosts(keys, mode, root["hosts"]);
  Value& traffic = root["traffic"].append({});
  traffic.position = keys["FLOW_FILE"].position;
  traffic["trace"].set("file", input_file(keys["FLOW_FILE"]));
  translate_link_down(keys, root);

  const fs::path base = base_of(keys["TOPOLOGY_FILE"]);
  config.outputs.fct = base / keys["FCT_OUTPUT_FILE"].text;
  config.outputs.pfc = base / keys["PFC_OUTPUT_FILE"].text;
  if (keys.has("QLEN_MON_FILE")) {
    config.outputs.qlen = base / keys["QLEN_MON_FILE"].text;
    const auto time_of = [&](const std::string& key) {
      return Time(duration_of(with_unit(keys[key], "ns"), {}, kLongestRun));
    };
    config.queue_sampling = {time_of("QLEN_MON_START"), time_of("QLEN_MON_END"), 100_ns, 100_ms};
  }
  if (flag_of(keys["ENABLE_TRACE"]) && keys.has("TRACE_OUTPUT_FILE")) {
    inputs.remark(keys["ENABLE_TRACE"].position,
                  "ENABLE_TRACE, TRACE_FILE and TRACE_OUTPUT_FILE are not honoured: no packet "
                  "trace is written. The results do not depend on it.");
  }
  return config;
}

}  // namespace rocelab
