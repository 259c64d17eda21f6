// The cases that measure what a packet, a flow and a node cost.
#include <fmt/format.h>

#include <fstream>

#include "cases.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

Variant tenfold(const std::string& what, const std::vector<std::string>& assignments) {
  Variant variant{"10x the " + what, {}, true};
  for (const std::string& assignment : assignments) variant.flags.push_back("--set=" + assignment);
  return variant;
}

Variant on_threads(size_t count) {
  return {fmt::format("{} threads", count), {fmt::format("--threads={}", count)}};
}

// An ns-3 flow file, played ten times in a row.
fs::path repeated_trace(const fs::path& trace, const fs::path& copy) {
  std::ifstream in(trace);
  std::vector<std::pair<std::string, double>> flows;
  std::string line;
  for (std::getline(in, line); std::getline(in, line);) {
    const size_t last = line.rfind(' ');
    flows.emplace_back(line.substr(0, last), std::stod(line.substr(last)));
  }
  std::ofstream out(copy);
  out << 10 * flows.size() << '\n';
  for (int round = 0; round < 10; ++round) {
    for (const auto& [flow, start] : flows)
      out << fmt::format("{} {:.9f}\n", flow,
                         start + round * (flows.back().second - flows[0].second));
  }
  return copy;
}

// The flows take the paths that a ring does, but wait for nothing.
Case jobs_beside_flows(int mtu) {
  constexpr int kHosts = 128;
  constexpr int kRails = 8;
  std::string ring;
  for (int host = 0; host < kHosts; ++host) {
    ring += fmt::format("flows: {{from: h{}, to: h{}, size: {}KiB, qps: 2}}, ", host,
                        (host + kRails) % kHosts, 32 * mtu);
  }
  const auto job = [](const std::string& name, const std::string& entry) {
    return Variant{name, {fmt::format("--set=traffic=[{}]", entry)}};
  };
  const auto step = [&](const std::string& name, const std::string& keys) {
    return job(
        name,
        fmt::format(
            "training: {{model: {{name: llama-3.1-8b, vocabulary: 16384}}, tp: 8, batch: 16, {}}}",
            keys));
  };
  return {
      fmt::format("rails, MTU {}", mtu),
      bench_file("rails"),
      {job("an NCCL all-gather",
           fmt::format("collective: {{op: all_gather, algorithm: nccl, size: {}MiB}}", mtu / 2)),
       step("a data-parallel step", "layers: 1"), step("a pipeline's step", "layers: 16, pp: 16")},
      {},
      {fmt::format("--set=hosts.roce_mtu={}", mtu), fmt::format("--set=traffic=[{}]", ring)}};
}

}  // namespace

std::vector<Case> ns3_cases(const Options& options, const fs::path& scratch) {
  const fs::path data = fs::path(options.data) / "ns3";
  const auto case_of = [&](const std::string& folder, const std::string& algorithm) {
    const fs::path config = data / folder / fmt::format("config_{}.txt", algorithm);
    return Case{fmt::format("{} {}", folder, algorithm),
                config,
                {},
                {{"ns-3", options.ns3, config, {"topology.txt", "flows.txt", "trace.txt"}}}};
  };
  std::vector<Case> cases;
  for (const char* const folder : {"fat_websearch30", "fat_fbhdp50"}) {
    const std::string trace = repeated_trace(data / folder / "flows.txt", scratch / folder);
    for (const char* const algorithm : {"dcqcn", "hpcc"}) {
      cases.push_back(case_of(folder, algorithm));
      cases.back().variants = {tenfold("duration", {"traffic.0.trace.file=" + trace})};
      if (!options.against.empty())
        cases.back().variants.push_back(
            {.name = "the other build", .flags = {}, .program = options.against});
    }
  }
  cases[0].variants.push_back({"spectrum-4", {"--set=switches.asic=spectrum-4"}});
  Case& permutation = cases.emplace_back(case_of("perm1024", "dcqcn"));
  permutation.peers.push_back({"htsim", options.htsim, data / "htsim/perm1024.cm"});
  permutation.variants = {on_threads(2), on_threads(8),
                          tenfold("hosts", {"topology={fat_tree: {k: 34}, delay: 1us}",
                                            "traffic=[{permutation: {size: 2MB, start: 2s}}]"})};
  return cases;
}

std::vector<Case> own_cases(const Options& options) {
  std::vector<Variant> controllers;
  for (const std::string& folder : options.controllers)
    controllers.push_back({fs::canonical(folder).filename(), {"--cc", folder}});
  const auto own = [](const std::string& name, std::vector<Variant> variants,
                      const std::vector<Variant>& more = {}) {
    variants.insert(variants.end(), more.begin(), more.end());
    return Case{name, bench_file(name), std::move(variants)};
  };
  const auto every_packet = [](Case each) {
    each.flags.emplace_back(kEveryPacket);
    return each;
  };
  Variant wider =
      tenfold("hosts, in C", {"topology.star.hosts=161", "traffic.0.flows.from=h1-160"});
  wider.flags.insert(wider.flags.end(), {"--cc", options.controllers.at(0)});
  const Variant ready{"built, not run", {"--set=stop=1ns"}};
  return {
      own("websearch", controllers, {on_threads(2)}),
      own("incast", controllers, {wider}),
      every_packet({"routing by ECMP",
                    bench_file("websearch"),
                    {{"adaptive routing", {"--set=switches.routing=adaptive"}},
                     {"spraying", {"--set=hosts.spray=oblivious"}}}}),
      every_packet(own("all-reduce",
                       {on_threads(2), tenfold("bytes", {"traffic.0.collective.size=40MiB"})})),
      own("all-to-all", {on_threads(2), tenfold("flows", {"traffic.0.collective.hosts=h0-404",
                                                          "traffic.0.collective.size=25920000"})}),
      every_packet(jobs_beside_flows(1024)),
      every_packet(jobs_beside_flows(4096)),
      own("small-flows", {tenfold("flows", {"traffic.0.poisson.duration=50ms"})}),
      own("k64-permutation", {ready, on_threads(2)}),
      own("k64-100-busy", {ready, {"among 1,024 hosts", {"--set=topology.fat_tree.k=16"}}}),
      every_packet(
          own("slow-flow",
              {ready, {"1 s at 60 Mb/s", {"--set=stop=1s", "--set=hosts.params.rate=60"}}}))};
}

}  // namespace rocelab
