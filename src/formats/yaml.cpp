#include "formats/yaml.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "core/text.h"
#include "formats/tree_budget.h"

namespace rocelab {
namespace {

constexpr size_t kLongestYaml = 64 << 20;

Position position_of(const YAML::Mark& mark, const Position& origin) {
  return {origin.source, origin.line == 0 ? 0 : origin.line + std::max(mark.line, 0)};
}

// Our tree is built from the library's events, so that a limit stops the reading at once.
class YamlBuilder final : public YAML::EventHandler {
 public:
  explicit YamlBuilder(const Position& origin) : origin_(origin) { root_.position = origin; }

  Value build(const std::string& text) && {
    // The library lets a quote stay open if the text ends with a new line.
    std::istringstream stream(text + "\n#");
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(*this)) {
    }
    return std::move(root_);
  }

  // At a comma outside brackets, the library begins documents for ever.
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(document_start_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "a comma is outside any brackets");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (open_.empty()) return;
    add(mark, anchor, {});
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    add(mark, anchor, Value::of(text, {}));
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      throw YAML::ParserException(mark, "an alias is inside what it stands for");
    if (Value* const added = add(mark, {}, {found->second.kind, {}, found->second.text, {}, {}}))
      copy_items(found->second, *added, open_.size());
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Value::Kind::kList);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Value::Kind::kMap);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override {
    if (open_.back().keys.contains("<<")) merge(open_.back());
    close();
  }

 private:
  struct Open {
    Value* value;
    YAML::anchor_t anchor;
    std::set<std::string> keys{};
    bool has_key = false;  // Its last item waits for a value.
  };

  // Null if it is a map's key.
  Value* add(const YAML::Mark& mark, YAML::anchor_t anchor, Value value) {
    const Position position = position_of(mark, origin_);
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (open_.empty() && root_.kind != Value::Kind::kEmpty)
      throw InputError(position, "a second YAML document begins here", "Keep one in each file.");
    Value* added = &root_;
    if (!open_.empty()) {
      Open& parent = open_.back();
      if (parent.value->kind == Value::Kind::kList) {
        added = &parent.value->append({});
        added->position = value.kind == Value::Kind::kEmpty ? parent.value->position : position;
      } else if (std::exchange(parent.has_key, !parent.has_key)) {
        added = &parent.value->items.back();
      } else {
        add_key(parent, value, position);
        return nullptr;
      }
    }
    added->kind = value.kind;
    added->text = std::move(value.text);
    budget_.charge(*added, open_.size());
    return added;
  }

  static void add_key(Open& parent, const Value& key, const Position& position) {
    if (key.kind == Value::Kind::kList || key.kind == Value::Kind::kMap)
      throw InputError(position, "a list or a map stands where a key should",
                       "Remove the extra brackets, or put the key in quotes.");
    if (!parent.keys.insert(key.text).second)
      throw InputError(position, fmt::format("'{}' is given twice", key.text),
                       "Keep one, or merge the two.");
    parent.value->items.push_back({Value::Kind::kEmpty, key.text, {}, {}, position});
  }

  void open(const YAML::Mark& mark, YAML::anchor_t anchor, Value::Kind kind) {
    open_.push_back({add(mark, {}, {kind, {}, {}, {}, {}}), anchor});
  }

  void close() {
    const Open& last = open_.back();
    if (last.anchor != YAML::NullAnchor) {
      Value& kept = anchors_[last.anchor];
      kept.kind = last.value->kind;
      copy_items(*last.value, kept, 0);
    }
    open_.pop_back();
  }

  void copy_items(const Value& from, Value& to, size_t depth) {
    for (const Value& item : from.items) {
      const std::string& key = to.kind == Value::Kind::kList ? to.key : item.key;
      Value& copy = to.items.emplace_back(Value{item.kind, key, item.text, {}, item.position});
      budget_.charge(copy, depth + 1);
      copy_items(item, copy, depth + 1);
    }
  }

  // "<<: *defaults" gives a map the keys that it lacks.
  static void merge(Open& map) {
    Value sources = (*map.value)["<<"];
    map.value->erase("<<");
    if (sources.kind != Value::Kind::kList) sources.items = {sources};
    for (Value& source : sources.items) {
      if (source.kind != Value::Kind::kMap)
        throw InputError(sources.position, "'<<' takes a map", "Write it like '<<: *defaults'.");
      for (Value& entry : source.items) {
        if (map.keys.insert(entry.key).second) map.value->items.push_back(std::move(entry));
      }
    }
  }

  const Position& origin_;
  Value root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  TreeBudget budget_;
  int document_start_ = -1;
};

std::string with_tab_stops(std::string_view text, size_t width) {
  std::string expanded;
  size_t column = 0;
  for (const char c : text) {
    const size_t count = c == '\t' ? width - column % width : 1;
    expanded.append(count, c == '\t' ? ' ' : c);
    column = c == '\n' ? 0 : column + count;
  }
  return expanded;
}

// Blocks of text may differ in their spaces.
bool is_alike(const Value& a, const Value& b) {
  return a.kind == b.kind && a.key == b.key && split(a.text, " ") == split(b.text, " ") &&
         std::ranges::equal(a.items, b.items, is_alike);
}

// YAML forbids indenting with tabs. They are taken as an editor shows them, if every usual width
// that makes YAML of them makes the same. Empty if no line has such an indent.
std::optional<Value> parse_with_tabs(const std::string& text, const Position& origin) {
  const std::vector<std::string_view> lines = lines_of(text);
  const auto tabbed = std::ranges::find_if(lines, [](std::string_view line) {
    return line.find('\t') < line.find_first_not_of(" \t-");
  });
  if (tabbed == lines.end()) return std::nullopt;
  YAML::Mark mark;
  mark.line = static_cast<int>(tabbed - lines.begin());
  std::vector<Value> readings;
  for (const size_t width : {2U, 4U, 8U}) {
    try {
      readings.push_back(YamlBuilder(origin).build(with_tab_stops(text, width)));
    } catch (const YAML::Exception&) {
      continue;
    }
  }
  const auto agrees = [&](const Value& reading) { return is_alike(reading, readings.front()); };
  if (!readings.empty() && std::ranges::all_of(readings, agrees)) return readings.front();
  throw InputError(
      position_of(mark, origin),
      "this line is indented with a tab, which YAML forbids, and the meaning is not plain",
      "Indent with spaces.");
}

// The library's block form has no escapes, and cannot begin with a space.
bool fits_a_block(std::string_view text) {
  const size_t first = text.find_first_not_of('\n');
  return text.find('\n') != std::string_view::npos && first != std::string_view::npos &&
         text[first] != ' ' && text[first] != '\t' &&
         std::ranges::none_of(text,
                              [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; });
}

void emit(const Value& value, YamlStyle style, YAML::Emitter& out) {
  constexpr size_t kMostItemsOnALine = 5;
  const bool flat = std::ranges::all_of(value.items, [](const Value& item) {
    return item.kind == Value::Kind::kText && item.text.find('\n') == std::string::npos;
  });
  if (value.kind == Value::Kind::kText) {
    if (fits_a_block(value.text)) out << YAML::Literal;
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
  // The library reads far ahead inside brackets, before we hear of anything.
  const auto opens_value = [](char c) { return c == '[' || c == '{' || c == ','; };
  if (text.size() > kLongestYaml ||
      std::ranges::count_if(text, opens_value) > TreeBudget::kMostValues)
    TreeBudget::refuse(origin);
  try {
    return YamlBuilder(origin).build(text);
  } catch (const YAML::Exception& error) {
    if (std::optional<Value> tabbed = parse_with_tabs(text, origin)) return std::move(*tabbed);
    throw InputError(position_of(error.mark, origin),
                     fmt::format("this is not YAML: {}", error.msg),
                     "Check the indentation, brackets and quotes here and just above.");
  }
}

std::string to_yaml(const Value& value, YamlStyle style) {
  YAML::Emitter out;
  emit(value, style, out);
  return fmt::format("{}\n", out.c_str());
}

}  // namespace rocelab
