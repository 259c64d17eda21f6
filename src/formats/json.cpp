#include "formats/json.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/pasted.h"
#include "core/text.h"
#include "formats/tree_budget.h"

namespace rocelab {
namespace {

// The library's tree keeps no positions, so ours is built from its events.
class TreeBuilder final : public nlohmann::json::json_sax_t {
 public:
  TreeBuilder(const std::string& text, const Position& origin)
      : text_(text), stream_(text), position_(origin) {
    stream_.seekg(after_comments(text).data() - text.data());
  }

  Value build() && {
    nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json, true, true);
    return std::move(root_);
  }

  bool null() override { return add(Value::Kind::kEmpty); }
  bool boolean(bool flag) override { return add(Value::Kind::kText, flag ? "true" : "false"); }
  bool number_integer(int64_t number) override {
    return add(Value::Kind::kText, std::to_string(number));
  }
  bool number_unsigned(uint64_t number) override {
    return add(Value::Kind::kText, std::to_string(number));
  }
  bool number_float(double /*number*/, const std::string& text) override {
    return add(Value::Kind::kText, text);
  }
  bool string(std::string& text) override { return add(Value::Kind::kText, text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(size_t /*count*/) override { return add(Value::Kind::kMap); }
  bool start_array(size_t /*count*/) override { return add(Value::Kind::kList); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool key(std::string& name) override {
    key_ = name;
    catch_up();
    return true;
  }

  bool parse_error(size_t /*offset*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    catch_up();
    const std::string_view what = error.what();
    const std::string_view before = trim(text_.substr(0, std::max<size_t>(counted_, 1) - 1));
    if (before.ends_with(',') && what.find("unexpected '") != std::string_view::npos)
      throw InputError(position_, "JSON allows no comma before this", "Remove that comma.");
    throw InputError(position_,
                     fmt::format("this is not JSON: {:.160}", what.substr(what.find(": ") + 2)),
                     "Check the commas, brackets and quotes here and just above.");
  }

 private:
  void catch_up() {
    const auto read =
        static_cast<size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    if (position_.line > 0) {
      position_.line +=
          static_cast<int>(std::ranges::count(text_.substr(counted_, read - counted_), '\n'));
    }
    counted_ = read;
  }

  bool add(Value::Kind kind, std::string text = {}) {
    const bool in_map = !open_.empty() && open_.back()->kind == Value::Kind::kMap;
    if (!in_map) catch_up();
    Value& value = open_.empty() ? root_ : open_.back()->items.emplace_back();
    value = {
        kind, in_map || open_.empty() ? key_ : open_.back()->key, std::move(text), {}, position_};
    budget_.charge(value, open_.size());
    if (kind == Value::Kind::kMap || kind == Value::Kind::kList) open_.push_back(&value);
    return true;
  }

  std::string_view text_;
  std::istringstream stream_;
  size_t counted_ = 0;
  Position position_;
  std::string key_;
  Value root_;
  std::vector<Value*> open_;
  TreeBudget budget_;
};

}  // namespace

bool looks_like_json(std::string_view text) {
  text = after_comments(text);
  if (text.starts_with('[')) text = trim(text.substr(1));
  return text.starts_with('{') && trim(text.substr(1)).find_first_of("\"}/") == 0;
}

Value parse_json(const std::string& text, const Position& origin) {
  return TreeBuilder(text, origin).build();
}

}  // namespace rocelab
