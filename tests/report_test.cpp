// report.html, in a real browser.
#include <unistd.h>

#include <numeric>

#include "core/text.h"
#include "support/command_fixture.h"

namespace rocelab {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::Not;

// Runs after the page's own scripts, and leaves what it saw in the title.
constexpr const char* kProbe = R"(<script>
const ink = canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
  .filter((value, i, all) => i % 4 === 0 && all[i + 3] > 0 && Math.abs(value - all[i + 2]) > 60).length;
const spans = () => [...document.querySelectorAll('.timeline canvas')]
  .map(canvas => Chart.getChart(canvas).scales.x).map(x => x.max - x.min);
const seen = {ink: [...document.querySelectorAll('canvas')].map(ink), whole: spans()};
const frame = document.querySelector('.timeline .frame');
if (frame) {
  const left = frame.getBoundingClientRect().left;
  frame.dispatchEvent(new PointerEvent('pointerdown', {clientX: left + 200}));
  window.dispatchEvent(new PointerEvent('pointerup', {clientX: left + 300}));
  seen.zoomed = spans();
  frame.dispatchEvent(new MouseEvent('dblclick'));
  seen.reset = spans();
}
for (const select of document.querySelectorAll('select')) {
  select.selectedIndex = select.length - 1;
  select.dispatchEvent(new Event('change'));
}
seen.headings = [...document.querySelectorAll('h2')].map(heading => heading.textContent);
seen.links = document.querySelectorAll('svg path').length;
seen.images = document.images.length;
seen.text = document.querySelector('main').textContent;
document.title = encodeURIComponent(JSON.stringify(seen)).replace(/%/g, '=');
</script>)";

class Report : public Command {
 protected:
  // Of the report that this command writes into out/.
  Json seen_after(const std::string& command) const {
    const ProcessResult made = sh(command + " -o out");
    EXPECT_EQ(made.status, 0) << made.errors << made.output;
    write("probe.html", read("out/report.html") + kProbe);
    const ProcessResult browser =
        sh(std::string(
               "chromium --headless --disable-gpu --no-first-run --disable-background-networking "
               "--disable-component-update --host-resolver-rules='MAP * ~NOTFOUND' "
               "--user-data-dir=profile --enable-logging=stderr --window-size=1200,900 "
               "--dump-dom probe.html") +
           (geteuid() == 0 ? " --no-sandbox" : ""));
    EXPECT_THAT(browser.errors, Not(HasSubstr("CONSOLE")));
    const size_t begin = browser.output.find("<title>") + std::string_view("<title>").size();
    std::string json;
    for (size_t i = begin; browser.output.at(i) != '<'; ++i) {
      const bool is_escaped = browser.output[i] == '=';
      json += is_escaped
                  ? static_cast<char>(std::stoi(browser.output.substr(i + 1, 2), nullptr, 16))
                  : browser.output[i];
      i += is_escaped ? 2 : 0;
    }
    return Json::parse(json);
  }

  int64_t column_total(const std::string& file, size_t column) const {
    int64_t total = 0;
    const std::string text = read(file);
    const auto lines = lines_of(text);
    for (size_t i = 1; i < lines.size(); ++i)
      total += std::stoll(std::string(split(lines[i], ",").at(column)));
    return total;
  }
};

TEST_F(Report, OfARunDrawsItsChartsAndZoomsThemTogether) {
  const Json seen =
      seen_after(std::string("rocelab run ") + kIncast + R"(--cc "$SRC/controllers/ecn-aimd")");
  EXPECT_EQ(seen["headings"][0], "Findings");
  EXPECT_EQ(seen["ink"].size(), 8);
  EXPECT_THAT(seen["ink"].get<std::vector<int>>(), Each(testing::Gt(20)));
  EXPECT_EQ(seen["links"], 17);
  EXPECT_THAT(seen["text"], HasSubstr("CUTS"));
  const double whole = seen["whole"][0];
  EXPECT_THAT(seen["zoomed"][0].get<double>(), between(0.05 * whole, 0.2 * whole));
  EXPECT_EQ(seen["zoomed"], Json(6, seen["zoomed"][0]));
  EXPECT_EQ(seen["reset"], seen["whole"]);
}

TEST_F(Report, KeepsUsersNamesAsText) {
  write("t.dot",
        R"(graph { "</script><img src=x>":"eth1" -- "sw":"swp1"; "=1+1":"eth1" -- "sw":"swp2";
                            "<!--":"eth1" -- "sw":"swp3" })");
  write("s.yaml", "topology: {file: t.dot}\ntraffic: [flows: {from: all, to: all, size: 100KB}]");
  const Json seen = seen_after("rocelab run s.yaml");
  EXPECT_EQ(seen["images"], 0);
  EXPECT_THAT(seen["text"], HasSubstr("</script><img src=x>"));
  EXPECT_THAT(read("out/flows.csv"), Not(HasSubstr(",=1+1")));
}

TEST_F(Report, OfALargeFabricIsFoldedAndSmall) {
  write("s.yaml",
        "topology: {fat_tree: {k: 12}}\ntraffic: [poisson: {sizes: 1KB, load: 20%, duration: "
        "100us}]");
  const Json seen = seen_after("rocelab run s.yaml");
  EXPECT_GT(Json::parse(read("out/summary.json"))["flows"]["total"], 100'000);
  EXPECT_LT(read("out/report.html").size(), 2'000'000);
  EXPECT_THAT(seen["links"].get<int>(), between(50, 1000));
}

TEST_F(Report, OfEachStudyIsDrawn) {
  write(
      "plan.yaml",
      "{candidate: dcqcn, scenarios: s.yaml, seeds: 1, rollout: {out_of_band: a, escalation: b}}");
  write("s.yaml",
        "topology: {star: {hosts: 4}, speed: 25G}\ntraffic: [flows: {from: h1-3, to: h0, size: "
        "1MB}]");
  for (const char* const command :
       {"compare s.yaml --cc dcqcn --cc hpcc",
        "sweep s.yaml --vary switches.ecn.min=9KB,90KB --vary hosts.roce_mtu=1024,4096",
        "tune s.yaml --vary switches.ecn.min=9KB..90KB --minimize queue_bytes.max --budget 5",
        "gate plan.yaml"}) {
    const std::vector<int> ink = seen_after(std::string("rocelab ") + command)["ink"];
    EXPECT_GE(ink.size(), 2) << command;
    EXPECT_THAT(ink, Each(testing::Gt(20))) << command;
  }
}

TEST_F(Report, SeriesAddUpToTheSummaryKeepItsPeakAndChangeNothing) {
  const std::string arguments =
      std::string(kIncast) + "--set switches.asic_params.buffer=4MB --set series.points=16";
  const Json summary = summary_of(arguments + " -o out");
  EXPECT_EQ(summary["digest"], summary_of(arguments)["digest"]);
  EXPECT_LE(lines_of(read("out/series.csv")).size(), 17);
  EXPECT_EQ(column_total("out/series.csv", 2), 32'000'000);
  EXPECT_EQ(column_total("out/series.csv", 3), summary["ecn_marks"]);
  EXPECT_EQ(column_total("out/series.csv", 4), summary["cnps"]);
  EXPECT_GT(summary["pause_frames"], 0);
  EXPECT_EQ(column_total("out/series.csv", 5), summary["pause_frames"]);
  EXPECT_EQ(column_total("out/series_flows.csv", 2), 32'000'000);
  EXPECT_THAT(read("out/series_queues.csv"),
              HasSubstr("," + summary["queue_bytes"]["max"].dump() + "\n"));
}

TEST_F(Report, ARingAllReduceNearlyFillsItsLinks) {
  const std::string example = R"("$SRC/examples/all-reduce.yaml")";
  EXPECT_THAT(summary_of(example)["collectives"][0]["busbw"].get<double>(), between(46.0, 49.0));
  EXPECT_THAT(sh("rocelab run " + example).output,
              HasSubstr("\n   256000000      64000000     float     sum      -1   9"));
}

}  // namespace
}  // namespace rocelab
