// Graphviz DOT, as NVIDIA Air and Cumulus's cabling checker use it.
#include <fmt/format.h>
#include <graphviz/cgraph.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "core/text.h"
#include "formats/cabling/cabling.h"

namespace rocelab {
namespace {

std::string attribute(void* object, std::string name) {
  const char* const value = agget(object, name.data());
  return value == nullptr ? "" : value;
}

// The library keeps no positions. Edges come in the order of the file, so each is on the next line
// that has an edge's sign and both its names.
class EdgeLines {
 public:
  explicit EdgeLines(const TextFile& file) : file_(file), lines_(lines_of(file.text)) {}

  Position next(const Cabling::End& a, const Cabling::End& b) {
    constexpr size_t kFarthest = 20'000;
    for (size_t line = line_; line < std::min(lines_.size(), line_ + kFarthest); ++line) {
      const auto has = [&](const std::string& word) {
        return lines_[line].find(word) != std::string_view::npos;
      };
      if (!(has("--") || has("->")) || !has(a.node) || !has(b.node) || !has(a.port) || !has(b.port))
        continue;
      line_ = line;
      break;
    }
    return {file_.path, static_cast<int>(line_ + 1)};
  }

 private:
  const TextFile& file_;
  std::vector<std::string_view> lines_;
  size_t line_ = 0;
};

[[noreturn]] void refuse_dot(const TextFile& file) {
  const std::unique_ptr<char, decltype(&std::free)> last(aglasterr(), std::free);
  const std::string message(trim(last == nullptr ? "it has no graph" : last.get()));
  const size_t number = message.find("line ");
  const int line = number == std::string::npos ? 1 : std::atoi(&message[number + 5]);
  throw InputError(
      {file.path, std::max(line, 1)},
      fmt::format("this is not DOT: {:.120}", lines_of(message).front()),
      R"(Write links like "leaf-01":"swp1" -- "h1":"eth1", with the quotes, inside graph { }.)");
}

}  // namespace

bool is_dot(std::string_view text) {
  while (!(text = trim(text)).empty()) {
    const bool is_block = text.starts_with("/*");
    if (!is_block && !text.starts_with("//") && !text.starts_with('#')) break;
    const size_t end = text.find(is_block ? "*/" : "\n");
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + (is_block ? 2 : 1));
  }
  const std::string word = lower_case(text.substr(0, text.find_first_of(" \t\n{\"")));
  return word == "graph" || word == "digraph" || word == "strict";
}

Cabling read_dot(const TextFile& file) {
  // The library's parser has global state.
  static std::mutex parser;
  const std::lock_guard lock(parser);
  agseterr(AGMAX);
  agreseterrors();
  agreadline(1);
  const std::unique_ptr<Agraph_t, decltype(&agclose)> graph(agmemread(file.text.c_str()), agclose);
  if (graph == nullptr || agerrors() >= AGERR) refuse_dot(file);

  Cabling cabling;
  std::vector<Agedge_t*> edges;
  for (Agnode_t* node = agfstnode(graph.get()); node != nullptr;
       node = agnxtnode(graph.get(), node)) {
    cabling.nodes.push_back({agnameof(node), {attribute(node, "function"), attribute(node, "os")}});
    // To Air's own tools, `config` is a script that provisions the machine.
    const std::string config = attribute(node, "config");
    if (!config.empty())
      cabling.nodes.back().config = Value::of(config, position_in(file, file.text.find(config)));
    for (Agedge_t* edge = agfstout(graph.get(), node); edge != nullptr;
         edge = agnxtout(graph.get(), edge)) {
      edges.push_back(edge);
    }
  }
  std::ranges::sort(edges, {}, [](Agedge_t* edge) { return uint64_t{edge->base.tag.seq}; });

  EdgeLines lines(file);
  for (Agedge_t* const edge : edges) {
    Cabling::Link& link = cabling.links.emplace_back();
    link.a = {agnameof(agtail(edge)), attribute(edge, "tailport")};
    link.b = {agnameof(aghead(edge)), attribute(edge, "headport")};
    link.settings = Value::map(lines.next(link.a, link.b));
    for (const char* const key : {"speed", "delay", "cable", "mtu"}) {
      const std::string text = attribute(edge, key);
      if (!text.empty()) link.settings.set(key, Value::of(text, link.settings.position));
    }
  }
  return cabling;
}

}  // namespace rocelab
