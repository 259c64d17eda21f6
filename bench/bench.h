// What the benchmark measures. docs/performance.md gives the method.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace rocelab {

struct Options {
  std::string ns3;
  std::string htsim;
  std::string against;
  std::string data;
  std::vector<std::string> only;
  std::vector<std::string> controllers{ROCELAB_SOURCE "/controllers/ecn-aimd",
                                       ROCELAB_SOURCE "/controllers/rtt-aimd"};
  size_t runs = 3;
  bool skips_tenfold = false;

  bool wants(const std::string& name) const {
    return only.empty() || std::ranges::any_of(only, [&](const std::string& part) {
             return name.find(part) != std::string::npos;
           });
  }
};

void bench_runs(const Options& options);
void bench_ns3_ring(const Options& options);
void bench_skip_errors(const Options& options);
void bench_scaling(const Options& options);
void bench_audit(const Options& options);
void bench_configs(const Options& options);
void bench_studies(const Options& options);
void bench_lab(const Options& options);

}  // namespace rocelab
