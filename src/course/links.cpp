// Follows each link and picture of a course's pages, as pandoc reads them.
#include <fmt/format.h>

#include <charconv>
#include <set>

#include "course/stage.h"
#include "report/findings_json.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

struct PageLinks {
  std::set<std::string> anchors;
  std::vector<std::string> targets;
};

void collect_links(const Json& node, PageLinks& page) {
  if (!node.is_structured()) return;
  const Json type = node.is_object() ? node.value("t", Json()) : Json();
  if (type == "Link" || type == "Image") page.targets.push_back(node["c"][2][0]);
  if (type == "Header") page.anchors.insert(node["c"][1][0].get<std::string>());
  if (type == "Span" || type == "Div") page.anchors.insert(node["c"][0][0].get<std::string>());
  for (const Json& child : node) collect_links(child, page);
}

std::string without_percents(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = 0;
    const char* const digits = text.data() + at + 1;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += is_escape ? static_cast<char>(byte) : text[at];
    at += is_escape ? 2 : 0;
  }
  return plain;
}

std::string fault_of(const std::string& target, const std::string& from,
                     const std::map<std::string, PageLinks>& pages, const Stage& stage) {
  if (target.find(':') < target.find_first_of("/#") || target.starts_with("//")) return {};
  const size_t hash = std::min(target.find('#'), target.size());
  const std::string file = without_percents(target.substr(0, std::min(hash, target.find('?'))));
  const fs::path path =
      file.empty() ? fs::path(from) : (fs::path(from).parent_path() / file).lexically_normal();
  if (path.is_absolute() || *path.begin() == "..") return "leads out of the course";
  if (!fs::exists(stage.files() / path)) return "names nothing that participants get";
  const bool has_anchor =
      hash + 1 >= target.size() || !pages.contains(path) ||
      pages.at(path).anchors.contains(without_percents(target.substr(hash + 1)));
  return has_anchor ? "" : "names a heading that is not there";
}

}  // namespace

void check_links(Stage& stage) {
  std::map<std::string, PageLinks> pages;
  for (const std::string& page : stage.with_extension(".md")) {
    if (const auto read = stage.run(page, {"pandoc", kMarkdown, "--to=json", stage.files() / page}))
      collect_links(Json::parse(read->output), pages[page]);
  }
  for (const auto& entry : pages) {
    for (const std::string& target : entry.second.targets) {
      const std::string fault = fault_of(target, entry.first, pages, stage);
      if (!fault.empty())
        stage.flaw("broken-link", entry.first, fmt::format("The link to {} {}.", target, fault));
    }
  }
}

}  // namespace rocelab
