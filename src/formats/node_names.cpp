#include "formats/node_names.h"

#include <fmt/format.h>

#include "core/text.h"
#include "core/unit_text.h"
#include "formats/section.h"

namespace rocelab {
namespace {

struct Numbered {
  std::string_view prefix;
  std::string_view digits;
};

Numbered split_number(std::string_view name) {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  return {name.substr(0, digits), name.substr(digits)};
}

}  // namespace

NodeNames::NodeNames(const Topology& topology) : topology_(topology) {
  for (NodeId id = 0; id < topology.nodes().size(); ++id) ids_[topology.node(id).name] = id;
}

NodeId NodeNames::node(std::string_view name, const Position& at) const {
  if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
  const std::string fault = fmt::format("there is no node '{}'", name);
  std::vector<std::string_view> alike;
  for (const NodeSpec& node : topology_.nodes()) {
    if (split_number(node.name).prefix == split_number(name).prefix) alike.push_back(node.name);
  }
  if (alike.size() > 1) {
    throw InputError(at, fault,
                     fmt::format("They run from {} to {}.", alike.front(), alike.back()));
  }
  throw InputError(at, fault, suggest(name, names_of(topology_.nodes())));
}

std::vector<NodeId> NodeNames::nodes(std::string_view text, const Position& at) const {
  std::vector<NodeId> ids;
  for (const std::string_view piece : split(text, ",")) {
    add_range(trim(piece), at, ids);
    if (std::ssize(ids) > kMostNodes)
      throw InputError(at, "too many names", "Name each node once.");
  }
  if (ids.empty()) throw InputError(at, "no node is named", "Name one, or a range like h1-16.");
  return ids;
}

void NodeNames::add_range(std::string_view range, const Position& at,
                          std::vector<NodeId>& ids) const {
  const size_t dash = range.rfind('-');
  const Numbered first = split_number(trim(range.substr(0, dash)));
  const Numbered last = split_number(trim(range.substr(dash + 1)));
  const bool is_range = dash != std::string_view::npos && !ids_.contains(range) &&
                        !first.digits.empty() && !last.digits.empty() &&
                        (last.prefix.empty() || last.prefix == first.prefix);
  if (!is_range) {
    ids.push_back(node(range, at));
    return;
  }
  const int64_t from = parse_integer(first.digits, at);
  const int64_t to = parse_integer(last.digits, at);
  if (from > to) {
    throw InputError(at, fmt::format("the range '{}' runs backwards", range),
                     fmt::format("Write {}{}-{}.", first.prefix, to, from));
  }
  for (int64_t n = from; n <= to; ++n)
    ids.push_back(node(fmt::format("{}{}", first.prefix, n), at));
}

std::vector<NodeId> NodeNames::hosts(const Value& value) const {
  if (value.text == "all") return topology_.hosts();
  std::string text = value.kind == Value::Kind::kList ? "" : text_of(value);
  for (const Value& item : value.items) text += text_of(item) + ",";

  std::vector<NodeId> ids = nodes(text, value.position);
  std::vector<bool> seen(topology_.nodes().size());
  for (const NodeId id : ids) {
    const NodeSpec& node = topology_.node(id);
    if (node.is_switch) {
      refuse(value, fmt::format("{} is a switch", node.name), "Traffic runs between hosts.");
    }
    if (seen[id]) {
      refuse(value, fmt::format("{} is named twice", node.name),
             "Name it once; 'qps' gives it more flows.");
    }
    seen[id] = true;
  }
  return ids;
}

}  // namespace rocelab
