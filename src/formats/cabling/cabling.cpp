#include "formats/cabling/cabling.h"

#include <fmt/format.h>

#include <unordered_set>

#include "formats/json.h"
#include "formats/section.h"
#include "formats/yaml.h"

namespace rocelab {
namespace {

Cabling with_known_ends(Cabling cabling) {
  std::unordered_set<std::string_view> names;
  for (const Cabling::Node& node : cabling.nodes) names.insert(node.name);
  for (const Cabling::Link& link : cabling.links) {
    for (const std::string& name : {link.a.node, link.b.node}) {
      if (names.contains(name)) continue;
      refuse(link.settings, fmt::format("this link names '{}', which is not among the nodes", name),
             suggest(name, names_of(cabling.nodes)));
    }
  }
  return cabling;
}

}  // namespace

std::optional<Cabling> read_cabling(const TextFile& file) {
  if (is_dot(file.text)) return read_dot(file);
  const bool is_json = looks_like_json(file.text);
  if (!is_json && !file.text.starts_with("topology:") &&
      file.text.find("\ntopology:") == std::string::npos)
    return std::nullopt;
  if (const size_t braces = file.text.find("{{");
      !is_json && braces != std::string::npos && file.text.find("endpoints") != std::string::npos) {
    throw InputError(position_in(file, braces), "this file is a template",
                     "Give the file that it renders to.");
  }
  const Value document = (is_json ? parse_json : parse_yaml)(file.text, {file.path, 1});
  if (is_air(document)) return with_known_ends(read_air(document));
  if (is_containerlab(document)) return with_known_ends(read_containerlab(document));
  return std::nullopt;
}

}  // namespace rocelab
