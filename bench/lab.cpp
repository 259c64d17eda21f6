// A live lab's pace, and how soon it answers while it is busy.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "bench.h"
#include "core/temp_folder.h"
#include "core/text.h"
#include "core/text_file.h"
#include "measure.h"

namespace rocelab {
namespace {

class BenchLab {
 public:
  explicit BenchLab(std::string_view scenario) {
    setenv("ROCELAB_LABS", folder_.path().c_str(), 1);
    write_text_file(folder_.path() / "lab.yaml", scenario);
    must_run({ROCELAB_PROGRAM, "lab", "up", folder_.path() / "lab.yaml"});
  }
  BenchLab(const BenchLab&) = delete;
  BenchLab& operator=(const BenchLab&) = delete;
  ~BenchLab() { run_process({ROCELAB_PROGRAM, "lab", "down"}); }

  static Command on(const std::string& node, const std::string& line) {
    return {ROCELAB_PROGRAM, "lab", "exec", node, "--", "bash", "-c", line};
  }

  std::string folder() const { return shell_word(folder_.path().string()); }

 private:
  TempFolder folder_;
};

// Each frame from the wire crosses three pipes, and each that goes to it one.
void bench_marking(const Options& options) {
  const BenchLab lab("topology: {loopback: {}}");
  must_run(BenchLab::on("bf3",
                        fmt::format("cd {} && meson setup build {} && ninja -C build", lab.folder(),
                                    shell_word(ROCELAB_SOURCE "/courses/pcc-ecn"))));
  const auto with = [&](std::string_view flags) {
    return BenchLab::on("bf3", fmt::format(R"(cd {}; build/marker -- {} >log & marker=$!
      until [ -s log ]; do sleep 0.01; done
      ip netns exec ns0 ib_write_bw -R & ip netns exec ns1 ib_write_bw -R -D 4 10.0.0.1
      kill $marker; wait; rm log)",
                                           lab.folder(), flags));
  };
  const std::vector<Measured> runs = median_runs(
      {with("--percent 100"), with("--percent 12.5"), with("--pcap /dev/null")}, options.runs);
  fmt::print(
      "\none 100G flow through three pipes: {:.2f} of real time with all marked, {:.2f} with one "
      "in eight, and "
      "{:.2f} with all copied to a queue too\n",
      Seconds(4) / runs[0].wall, Seconds(4) / runs[1].wall, Seconds(4) / runs[2].wall);
}

}  // namespace

void bench_lab(const Options& options) {
  if (!options.wants("lab")) return;
  bench_marking(options);
  const BenchLab lab("topology: {star: {hosts: 9}}");
  const Measured flow = median_runs(
      {BenchLab::on("h1", "ssh h0 ib_write_bw -R & ib_write_bw -R -T 106 -D 4 h0; wait")},
      options.runs)[0];
  fmt::print("one 100G flow in a lab: {:.2f} of real time\n", Seconds(4) / flow.wall);

  must_run(BenchLab::on("h0", R"(for n in {1..8}; do
    ib_write_bw -R -p $n & ssh h$n ib_write_bw -R -T 106 -p $n --run_infinitely h0 &
  done &>/dev/null; sleep 2)"));
  Seconds slowest{};
  for (int turn = 0; turn < 50; ++turn)
    slowest = std::max(
        slowest, must_run(BenchLab::on("sw0", "nv show interface swp1 qos roce counters")).wall);
  const Measured status = must_run({ROCELAB_PROGRAM, "lab", "status", "--json"});
  fmt::print(
      "an 8-to-1 incast: {:.2f} of real time, and the slowest of 50 'nv show' takes {:.0f} ms\n",
      nlohmann::json::parse(status.output)["pace"].get<double>(), 1000 * slowest.count());
}

}  // namespace rocelab
