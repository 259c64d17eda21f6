#include "report/page.h"

#include <array>

namespace rocelab {
namespace {

// Nothing in it can then end the element that it stands in.
void append_as_script(std::string& html, const Json& data) {
  const std::string text = data.dump(-1, ' ', false, Json::error_handler_t::replace);
  size_t begin = 0;
  for (size_t at = 0; (at = text.find('<', begin)) != std::string::npos; begin = at + 1)
    html.append(text, begin, at - begin).append("\\u003c");
  html.append(text, begin);
}

void append_files(std::string& html, std::span<const EmbeddedFile> files, std::string_view ending) {
  for (const EmbeddedFile& file : files) {
    if (file.name.ends_with(ending)) html.append(file.text).append("\n");
  }
}

}  // namespace

Page::Page(const std::string& title, const std::string& subtitle)
    : data_{{"title", title}, {"subtitle", subtitle}, {"blocks", Json::array()}} {}

void Page::add(Json block) { data_["blocks"].push_back(std::move(block)); }

void Page::put_first(std::string_view tone, const std::string& headline, const std::string& text) {
  Json& blocks = data_["blocks"];
  blocks.insert(blocks.begin(),
                Json{{"type", "verdict"}, {"tone", tone}, {"headline", headline}, {"text", text}});
}

void Page::add_verdict(bool is_good, const std::string& headline, const std::string& text) {
  put_first(is_good ? "good" : "error", headline, text);
}

void Page::add_headline(Severity severity, const std::string& headline, const std::string& text) {
  put_first(name_of(severity), headline, text);
}

void Page::add_findings(const std::vector<Finding>& findings) {
  Json list = findings_json(findings);
  for (size_t i = 0; i < findings.size(); ++i) list[i]["message"] = findings[i].message;
  Json& blocks = data_["blocks"];
  const bool has_verdict = !blocks.empty() && blocks[0]["type"] == "verdict";
  blocks.insert(blocks.begin() + (has_verdict ? 1 : 0),
                Json{{"type", "findings"}, {"title", "Findings"}, {"findings", std::move(list)}});
}

void Page::add_figures(const std::vector<Figure>& figures, const std::string& note) {
  Json list = Json::array();
  for (const Figure& figure : figures) {
    list.push_back({{"label", figure.label},
                    {"value", figure.value},
                    {"detail", figure.detail},
                    {"key", figure.key},
                    {"bad", figure.is_bad}});
  }
  add({{"type", "figures"}, {"figures", std::move(list)}, {"note", note}});
}

void Page::add_table(const std::string& title, const Rows& rows, const std::string& note,
                     const std::vector<RowMark>& marks) {
  constexpr std::array kMarkNames{"", "best", "bad", "muted", "subheading", "section"};
  if (rows.size() <= 1) return;
  Json names = Json::array();
  for (const RowMark mark : marks) names.push_back(kMarkNames.at(static_cast<size_t>(mark)));
  add({{"type", "table"}, {"title", title}, {"rows", rows}, {"marks", names}, {"note", note}});
}

void Page::add_code(const std::string& title, const std::string& text, bool is_folded) {
  add({{"type", "code"}, {"title", title}, {"text", text}, {"folded", is_folded}});
}

void Page::add_plots(const std::string& title, Json plots, const std::string& note) {
  if (plots.empty()) return;
  add({{"type", "plots"}, {"title", title}, {"plots", std::move(plots)}, {"note", note}});
}

std::string Page::html() const {
  std::string html = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>rocelab</title>
<style>
)";
  append_files(html, page_files(), ".css");
  html += R"(</style>
</head>
<body>
<noscript>This report needs JavaScript. Its figures are also in the files beside it.</noscript>
<main></main>
<script id="data" type="application/json">)";
  append_as_script(html, data_);
  html += "</script>\n<script>\n";
  append_files(html, chart_library(), ".js");
  html += "</script>\n<script>\n'use strict';\n";
  append_files(html, page_files(), ".js");
  return html + "drawPage();\n</script>\n</body>\n</html>\n";
}

}  // namespace rocelab
