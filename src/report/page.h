// report.html: a list of blocks as JSON, which the scripts of page/ draw. Users' text reaches the
// page only as JSON strings, and the scripts only ever show it as text.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/embedded_file.h"
#include "report/findings_json.h"
#include "report/terminal.h"

namespace rocelab {

std::span<const EmbeddedFile> page_files();
std::span<const EmbeddedFile> chart_library();

struct Figure {
  std::string label;
  std::string value;
  std::string detail{};
  std::string key{};  // In the summary.
  bool is_bad = false;
};

// How a row of a table stands out. The first three have a sign and a type style, besides their
// colour. A subheading goes on from the table's heading. A section's first cell spans the table.
enum class RowMark : uint8_t { kNone, kBest, kBad, kMuted, kSubheading, kSection };

class Page {
 public:
  Page(const std::string& title, const std::string& subtitle);

  // A verdict goes first and the findings next, whenever they are added.
  void add_verdict(bool is_good, const std::string& headline, const std::string& text);
  // The verdict of a run, which neither passes nor fails.
  void add_headline(Severity severity, const std::string& headline, const std::string& text);
  void add_findings(const std::vector<Finding>& findings);
  void add_figures(const std::vector<Figure>& figures, const std::string& note = {});
  // Nothing, if there is only the heading. `marks` is empty, or has one for each row after that.
  void add_table(const std::string& title, const Rows& rows, const std::string& note = {},
                 const std::vector<RowMark>& marks = {});
  void add_code(const std::string& title, const std::string& text, bool is_folded);
  // Each is {title, subtitle, x, y, series}, as page/plots.js describes. Nothing, if there are
  // none.
  void add_plots(const std::string& title, Json plots, const std::string& note = {});
  // Any other block: see page/timeline.js and page/map.js.
  void add(Json block);

  std::string html() const;

 private:
  void put_first(std::string_view tone, const std::string& headline, const std::string& text);

  Json data_;
};

}  // namespace rocelab
