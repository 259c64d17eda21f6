#include "formats/yaml.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

namespace rocelab {
namespace {

// Aliases can make a short file expand without bound.
constexpr int kMostValues = 2'000'000;
constexpr int kDeepestNesting = 32;

Position position_of(const YAML::Mark& mark, const Position& origin) {
  return {origin.source, origin.line == 0 ? 0 : origin.line + std::max(mark.line, 0)};
}

class Converter {
 public:
  explicit Converter(const Position& origin) : origin_(origin) {}

  void convert(const YAML::Node& node, Value& value, int depth) {
    if (++values_ > kMostValues || depth > kDeepestNesting) {
      throw InputError(value.position, "the file is too large or too deeply nested",
                       "Remove aliases that repeat each other; put long flow lists in a trace.");
    }
    if (node.IsScalar()) {
      value.kind = Value::Kind::kText;
      value.text = node.Scalar();
    } else if (node.IsSequence()) {
      value.kind = Value::Kind::kList;
      for (const YAML::Node& item : node) {
        Value& added = value.append({});
        added.position = item.IsNull() ? value.position : position_of(item.Mark(), origin_);
        convert(item, added, depth + 1);
      }
    } else if (node.IsMap()) {
      convert_map(node, value, depth);
    }
  }

 private:
  void convert_map(const YAML::Node& node, Value& value, int depth) {
    value.kind = Value::Kind::kMap;
    std::set<std::string> seen;
    for (const auto& entry : node) {
      Value& added = value.items.emplace_back();
      added.key = entry.first.Scalar();
      added.position = position_of(entry.first.Mark(), origin_);
      if (!seen.insert(added.key).second) {
        throw InputError(added.position, fmt::format("'{}' is given twice", added.key),
                         "Keep one, or merge the two.");
      }
      convert(entry.second, added, depth + 1);
    }
  }

  const Position& origin_;
  int values_ = 0;
};

void refuse_tab_indents(std::string_view text, const Position& origin) {
  const size_t tab = text.find("\n\t");
  if (tab == std::string_view::npos) return;
  YAML::Mark mark;
  mark.line = static_cast<int>(std::ranges::count(text.substr(0, tab + 1), '\n'));
  throw InputError(position_of(mark, origin),
                   "this line is indented with a tab, which YAML forbids", "Indent with spaces.");
}

void emit(const Value& value, YamlStyle style, YAML::Emitter& out) {
  constexpr size_t kMostItemsOnALine = 5;
  const bool flat = std::ranges::all_of(value.items, [](const Value& item) {
    return item.kind == Value::Kind::kText && item.text.find('\n') == std::string::npos;
  });
  if (value.kind == Value::Kind::kText) {
    if (value.text.find('\n') != std::string::npos) out << YAML::Literal;
    out << value.text.substr(0, value.text.find_last_not_of('\n') + 1);
    return;
  }
  const bool is_list = value.kind == Value::Kind::kList;
  const bool is_short = flat && (is_list || value.items.size() <= kMostItemsOnALine);
  if (style == YamlStyle::kCompact ? is_short : value.items.empty()) out << YAML::Flow;
  out << (is_list ? YAML::BeginSeq : YAML::BeginMap);
  for (const Value& item : value.items) {
    if (!is_list) out << YAML::Key << item.key << YAML::Value;
    emit(item, style, out);
  }
  out << (is_list ? YAML::EndSeq : YAML::EndMap);
}

}  // namespace

Value parse_yaml(const std::string& text, const Position& origin) {
  std::vector<YAML::Node> documents;
  try {
    documents = YAML::LoadAll(text);
  } catch (const YAML::Exception& error) {
    refuse_tab_indents(text, origin);
    throw InputError(position_of(error.mark, origin),
                     fmt::format("this is not YAML: {}", error.msg),
                     "Check the indentation, brackets and quotes here and just above.");
  }
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.size() > 1) {
    throw InputError(position_of(documents[1].Mark(), origin), "a second YAML document begins here",
                     "Keep one in each file.");
  }
  Value value;
  value.position = origin;
  if (!documents.empty()) Converter(origin).convert(documents[0], value, 0);
  return value;
}

std::string to_yaml(const Value& value, YamlStyle style) {
  YAML::Emitter out;
  emit(value, style, out);
  return fmt::format("{}\n", out.c_str());
}

}  // namespace rocelab
