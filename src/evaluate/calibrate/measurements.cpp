#include "evaluate/calibrate/measurements.h"

#include <fmt/format.h>

#include "core/pasted.h"
#include "core/text.h"
#include "core/unit_text.h"
#include "formats/measured/tool_output.h"
#include "formats/section.h"
#include "formats/yaml.h"

namespace rocelab {

namespace {

constexpr size_t kMostMeasurements = 200;
constexpr Bytes kLargestLatencyMessage = 256_B;

constexpr auto kModelledCounters = std::to_array<std::pair<std::string_view, Observation::Kind>>({
    {"rp_cnp_handled", Observation::Kind::kCnpsHeard},
    {"np_cnp_sent", Observation::Kind::kCnpsSent},
    {"np_ecn_marked_roce_packets", Observation::Kind::kMarksSeen},
    {"rx_pause_ctrl_phy", Observation::Kind::kPausesHeard},
});

class MeasurementReader {
 public:
  MeasurementReader(Value& value, size_t number, Inputs& inputs)
      : section_(value, {"name", "scenario", "set", "host", "hold_out", "metrics", "perftest",
                         "counters", "probe_rtts"}),
        inputs_(inputs) {
    measurement_.position = value.position;
    const Value& scenario = section_.need("scenario", "idle.yaml");
    measurement_.name =
        text_of(section_.get("name", fmt::format("{}. {}", number, text_of(scenario))));
    measurement_.job.scenario = std::make_shared<TextFile>(file_at(scenario));
    measurement_.job.exact_for = "a calibration";
  }

  Measurement read() && {
    if (Value* const changes = section_.find("set")) {
      for (const Value& entry : entries_of(*changes))
        assign(entry.key,
               entry.kind == Value::Kind::kText ? Json(entry.text).dump() : to_yaml(entry));
    }
    if (const Value* const host = section_.find("host")) measurement_.host = *host;
    if (const Value* const held = section_.find("hold_out"))
      measurement_.is_held_out = flag_of(*held);
    if (Value* const metrics = section_.find("metrics")) {
      for (const Value& entry : entries_of(*metrics))
        add(Observation::Kind::kMetric, entry.key,
            parse_metric_value(entry.key, text_of(entry), entry.position), entry);
    }
    if (const Value* const file = section_.find("perftest")) read_perftest(*file);
    if (Value* const counters = section_.find("counters")) read_counters(*counters);
    if (Value* const rtts = section_.find("probe_rtts")) read_probes(*rtts);
    if (measurement_.observations.empty())
      throw InputError(measurement_.position, "nothing was measured here",
                       "Add perftest, counters, probe_rtts or metrics.");
    return std::move(measurement_);
  }

 private:
  TextFile file_at(const Value& named) {
    text_of(named);
    const std::filesystem::path path = path_of(named);
    inputs_.add_source(path);
    return {path.string(), read_pasted_file(path, named.position)};
  }

  void assign(const std::string& key, const std::string& text) {
    measurement_.job.changes.assignments.push_back(fmt::format("{}={}", key, text));
  }

  Observation& add(Observation::Kind kind, std::string name, double value, const Value& where) {
    return measurement_.observations.emplace_back(
        Observation{kind, std::move(name), value, where.position});
  }

  void read_perftest(const Value& named) {
    const MeasuredPerftest result = read_perftest_output(file_at(named), inputs_);
    if (!result.is_latency) {
      assign("hosts.message", to_string(result.message));
      add(Observation::Kind::kBandwidth, "bandwidth, Gb/s", result.bandwidth.gbps(), named);
      return;
    }
    if (result.message > kLargestLatencyMessage)
      refuse(named,
             fmt::format("this latency is of {}-byte messages, and so mostly of the host's bus",
                         result.message.count()),
             "Measure it with up to 256 bytes, as perftest does by default.");
    add(result.is_round_trip ? Observation::Kind::kRoundTrip : Observation::Kind::kOneWay,
        "latency, ns", ratio(result.latency, 1_ns), named);
  }

  void read_counters(Value& value) {
    Section section(value, {"before", "after", "over"});
    const Value& named = section.need("after", "after.txt");
    std::map<std::string, int64_t> counts = read_counter_listing(file_at(named));
    if (const Value* const earlier = section.find("before")) {
      const std::map<std::string, int64_t> before = read_counter_listing(file_at(*earlier));
      for (auto& [name, count] : counts) {
        if (!before.contains(name))
          refuse(*earlier,
                 fmt::format("this has no {}, which the later reading has", printable(name)),
                 "Take both readings in the same way.");
        count -= before.at(name);
      }
    }
    const Value* const over = section.find("over");
    const double seconds = over == nullptr ? 1 : duration_of(*over, 1_us, kLongestRun).seconds();
    const size_t known = measurement_.observations.size();
    for (const auto& [name, kind] : kModelledCounters) {
      const auto count = counts.extract(std::string(name));
      if (count && count.mapped() < 0)
        refuse(named, fmt::format("{} is lower here than before", name),
               "Swap the two files, or measure again without resetting it.");
      if (count && count.mapped() > 0)
        add(kind, fmt::format("{}{}", name, over == nullptr ? "" : ", a second"),
            static_cast<double>(count.mapped()) / seconds, named)
            .is_per_second = over != nullptr;
    }
    if (measurement_.observations.size() == known)
      refuse(named, "none of the counters that we model has moved here",
             "They are rp_cnp_handled, np_cnp_sent, np_ecn_marked_roce_packets and "
             "rx_pause_ctrl_phy.");
    for (const auto& [name, count] : counts) {
      if (count != 0) inputs_.ignore(named.position, printable(name));
    }
  }

  void read_probes(Value& value) {
    std::vector<Duration> times;
    if (value.kind == Value::Kind::kText) times = read_round_trips(file_at(value));
    if (value.kind != Value::Kind::kText) {
      for (const Value& item : items_of(value, "3.1us"))
        times.push_back(duration_of(item, 1_ns, 1_s));
    }
    if (times.empty())
      refuse(value, "this has no round trips", "Name a file of them, or list some.");
    double sum = 0;
    for (const Duration time : times) sum += ratio(time, 1_ns);
    add(Observation::Kind::kMeanRtt, "mean probe RTT, ns", sum / static_cast<double>(times.size()),
        value);
    // The least of a few says little of the floor.
    constexpr size_t kEnoughForTheLeast = 20;
    if (times.size() >= kEnoughForTheLeast)
      add(Observation::Kind::kLeastRtt, "least probe RTT, ns", ratio(std::ranges::min(times), 1_ns),
          value);
  }

  Section section_;
  Inputs& inputs_;
  Measurement measurement_;
};

}  // namespace

MeasurementSet read_measurements(const TextFile& file) {
  MeasurementSet set;
  set.inputs.add_source(file.path);
  Value root = parse_yaml(file.text, {file.path, 1});
  if (root.kind != Value::Kind::kMap || root.find("topology") != nullptr)
    refuse(root, "this is not a file of measurements",
           "It has 'measurements:', a list of scenarios with what was measured; see "
           "examples/calibrate.");
  Section section(root, {"measurements", "fit"});
  if (Value* const constants = section.find("fit")) {
    for (const Value* const name : one_or_each(*constants)) set.constants.push_back(*name);
  }
  constexpr std::string_view kExample = "{scenario: idle.yaml, perftest: ib_write_lat.txt}";
  Value& list = section.need("measurements", kExample);
  if (list.items.empty() || list.items.size() > kMostMeasurements)
    refuse(list, "there must be from 1 to 200 measurements",
           fmt::format("List each like '- {}'.", kExample));
  bool is_any_marked = false;
  for (Value& entry : items_of(list, kExample)) {
    is_any_marked |= entry.find("hold_out") != nullptr;
    set.measurements.push_back(
        MeasurementReader(entry, set.measurements.size() + 1, set.inputs).read());
  }
  for (size_t at = 2; !is_any_marked && at < set.measurements.size(); at += 3)
    set.measurements[at].is_held_out = true;
  if (std::ranges::all_of(set.measurements, &Measurement::is_held_out))
    refuse(list, "every measurement is held out, so none is left to fit",
           "Remove 'hold_out' from most of them.");
  return set;
}

}  // namespace rocelab
