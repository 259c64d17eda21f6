#include <CLI/CLI.hpp>
#include <cstdio>

#include "bench.h"

int main(int argc, char** argv) try {
  rocelab::Options options;
  CLI::App app("Measures speed and memory. Let nothing else run meanwhile.", "./dev bench");
  app.add_option("peer,--peer", options.ns3,
                 "A shell command that runs the ns-3 config given after it");
  app.add_option("--htsim", options.htsim,
                 "A shell command that runs the htsim traffic file given after it");
  app.add_option("--against", options.against,
                 "Another build of rocelab, to take turns with this one on the fat_* cases")
      ->check(CLI::ExistingFile);
  app.add_option("--only", options.only, "Run the cases whose name has any of these texts");
  app.add_flag("--no-tenfold", options.skips_tenfold,
               "Leave out the runs at ten times the size, and Llama on 1,024 GPUs");
  app.add_option("--cc", options.controllers, "C controllers to compare with the built-in one");
  app.add_option("--runs", options.runs, "Runs to take the median of")->check(CLI::PositiveNumber);
  app.add_option("--data", options.data, "The reference data")->envname("ROCELAB_TEST_DATA");
  CLI11_PARSE(app, argc, argv);

  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  bench_runs(options);
  bench_ns3_ring(options);
  bench_skip_errors(options);
  bench_audit(options);
  bench_configs(options);
  bench_studies(options);
  bench_lab(options);
  // Last, since it runs in this process, and a child's peak memory starts from its parent's.
  bench_scaling(options);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
