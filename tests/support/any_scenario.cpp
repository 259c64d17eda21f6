#include "support/any_scenario.h"

#include <fmt/format.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cstdlib>

namespace rocelab {
namespace {

std::string any_shape() {
  switch (from_to(0, 3)) {
    case 0:
      return "direct: {}";
    case 1:
      return fmt::format("star: {{hosts: {}}}", from_to(2, 9));
    case 2:
      return fmt::format("leaf_spine: {{leaves: {}, spines: {}, hosts_per_leaf: {}}}",
                         from_to(2, 3), from_to(1, 3), from_to(1, 4));
    default:
      return "fat_tree: {k: 4}";
  }
}

}  // namespace

const char* one_of(const std::vector<const char*>& choices) { return *rc::gen::elementOf(choices); }
int from_to(int least, int most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

std::string any_fabric() {
  const std::vector speeds{"10G", "25G", "40G", "56G", "100G", "200G", "400G", "800G"};
  std::string yaml = fmt::format(
      "seed: {}\ntopology: {{{}, speed: {}, uplink_speed: {}, delay: {}ns}}\n"
      "hosts: {{nic: {}, cc: {}, roce_mtu: {}, message: {}}}\n"
      "traffic:\n- flows: {{from: all, to: h0, size: {}, qps: {}}}\n- permutation: {{size: {}, "
      "start: {}us}}\n",
      from_to(0, 1000), any_shape(), one_of(speeds), one_of(speeds), from_to(10, 3000),
      one_of({"bluefield-3", "ideal"}),
      one_of({"none", "none", "dcqcn", "dcqcn-ns3", "hpcc", "timely", "dctcp", "swift",
              "dcqcn-paper", "ztr-pm", "ztr-multipath-credits", "ztr-window-probeless"}),
      256 << from_to(0, 4), one_of({"1000B", "64KiB", "flow"}), from_to(1, 200'000), from_to(1, 2),
      from_to(1, 100'000), from_to(0, 20));
  const char* const asic = one_of({"spectrum", "spectrum-3", "spectrum-4"});
  const auto with = [&](Bytes buffer) {
    return fmt::format("{}switches: {{asic: {}, asic_params: {{buffer: {}}}}}\n", yaml, asic,
                       buffer.count());
  };
  // It gets the least of these that holds its headroom.
  std::vector buffers{256_KiB};
  while (buffers.back() < 1000_MB) buffers.push_back(buffers.back().scaled(1.1));
  const auto least = std::ranges::partition_point(
      buffers, [&](Bytes buffer) { return refusal_of(with(buffer)) != "accepted"; });
  RC_ASSERT(least - buffers.begin() < std::ssize(buffers));
  return with(*least);
}

std::string any_failure() {
  return fmt::format("{}{}", one_of({"down: true", "down: true", "flap: {down: 15us, up: 25us}"}),
                     one_of({"", "", ", silent: true", ", detection: 3us"}));
}

std::string any_convergence() {
  const auto any_time = [] { return one_of({"0", "5us", "20us", "80us"}); };
  if (from_to(0, 4) == 0) return "convergence={}";
  return fmt::format(
      "convergence={{detection: {}, withdrawal: {}, restoration: {}, silent_detection: {}}}",
      any_time(), any_time(), any_time(), any_time());
}

Assignments any_trouble(const std::string& yaml) {
  const Topology topology = read_scenario({"s.yaml", yaml}).scenario.topology;
  std::vector<std::string> faults;
  for (int count = from_to(1, 4); count > 0; --count) {
    Link link = *rc::gen::elementOf(topology.links());
    if (from_to(0, 1) == 0) std::swap(link.a, link.b);
    const int at = from_to(0, 30);
    const std::string& from = topology.node(link.a.node).name;
    const std::string of_link =
        fmt::format("link: [{}, {}]", from, topology.node(link.b.node).name);
    std::string what;
    if (from_to(0, 1) == 0) {
      what = fmt::format(
          "{}, {}", of_link,
          one_of({"drop: 1%", "drop: 30%", "drop: 100%", "mark: 50%", "ber: 1e-5", "speed: 5G"}));
    } else {
      const bool is_of_switch = topology.node(link.a.node).is_switch && from_to(0, 2) == 0;
      what = fmt::format("{}, {}", is_of_switch ? "switch: " + from : of_link, any_failure());
    }
    faults.push_back(fmt::format("{{{}, at: {}us, until: {}us}}", what, at, at + from_to(1, 200)));
  }
  return {one_of({"hosts.tos=106", "hosts.nic=ns3-hpcc"}),
          fmt::format("faults=[{}]", fmt::join(faults, ", ")),
          any_convergence(),
          fmt::format("switches.pfc={}", one_of({"true", "false"})),
          "hosts.nic_params.retry_limit=1000",
          fmt::format("hosts.nic_params.selective_repeat={}", one_of({"true", "false"}))};
}

namespace {

void for_any(int cases, std::string (*make)(),
             const std::function<void(const std::string&)>& property) {
  setenv("RC_PARAMS", fmt::format("seed={} max_success={} noshrink=1", test_seed(1), cases).c_str(),
         0);
  EXPECT_TRUE(rc::check([&] {
    const std::string yaml = make();
    RC_LOG(yaml);
    property(yaml);
    RC_ASSERT_FALSE(testing::Test::HasFailure());
  }));
}

std::string any_long_entry(int start_us) {
  const int from = from_to(0, 3);
  switch (from_to(0, 3)) {
    case 0:
      return fmt::format("flows: {{from: h{}, to: h{}, size: {}, qps: {}, start: {}us}}", from,
                         (from + from_to(1, 3)) % 4, from_to(20'000'000, 40'000'000), from_to(1, 2),
                         start_us);
    case 1:
      return fmt::format("collective: {{op: {}, size: {}MB, iterations: {}, start: {}us}}",
                         one_of({"all_reduce", "all_gather", "broadcast"}), from_to(15, 30),
                         from_to(1, 2), start_us);
    case 2:
      return fmt::format(
          "collective: {{op: {}, algorithm: nccl, size: {}MiB, start: {}us, nccl: {{NCCL_ALGO: "
          "Ring, "
          "NCCL_BUFFSIZE: 262144, NCCL_MAX_NCHANNELS: 2}}}}",
          one_of({"all_reduce", "all_gather", "broadcast"}), from_to(20, 40), start_us);
    default:
      return fmt::format("permutation: {{size: {}MB, start: {}us}}", from_to(10, 20), start_us);
  }
}

std::string any_long_traffic() {
  const bool is_rail = from_to(0, 1) == 1;
  std::string yaml = fmt::format(
      "seed: {}\ntopology: {{{}, speed: 400G, delay: {}}}\n"
      "hosts: {{cc: {}, roce_mtu: 4096, message: {}, nic_params: {{ack_timeout: {}, send_depth: "
      "{}}}}}\n",
      from_to(1, 99),
      is_rail ? "rail: {servers: 2, rails: 2, spines: 2}"
              : "leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 2}",
      one_of({"100ns", "1us", "3us"}),
      one_of({"dcqcn", "dcqcn", "none", "dcqcn-paper", "dcqcn-ns3"}),
      one_of({"64KiB", "10000", "256KiB"}), one_of({"67ms", "300us"}), one_of({"128", "4"}));
  yaml += from_to(0, 5) == 0 ? "traffic:\n  - training: {model: {layers: 2, hidden: 2048, heads: "
                               "16}, pp: 2, batch: 4}\n"
                             : fmt::format("traffic:\n  - {}\n", any_long_entry(0));
  if (from_to(0, 2) == 0) yaml += fmt::format("  - {}\n", any_long_entry(from_to(200, 600)));
  if (from_to(0, 3) == 0) yaml += fmt::format("stop: {}us\n", from_to(610, 900));
  if (const int at = from_to(200, 600); from_to(0, 2) == 0) {
    yaml += fmt::format("faults: [{{link: [h0, leaf0], {}, at: {}us, until: {}us}}]\n",
                        one_of({"drop: 0.1%", "down: true", "speed: 100G", "mark: 1%"}), at,
                        at + from_to(5, 100));
  }
  return yaml;
}

}  // namespace

void for_any_fabric(const std::function<void(const std::string&)>& property) {
  for_any(40, any_fabric, property);
}

void for_any_long_traffic(int cases, const std::function<void(const std::string&)>& property) {
  for_any(cases, any_long_traffic, property);
}

}  // namespace rocelab
