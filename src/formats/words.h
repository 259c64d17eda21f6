// A text file as words between white space, each with its line. '#' begins a comment.
#pragma once

#include <string_view>

#include "formats/inputs.h"
#include "formats/value.h"

namespace rocelab {

class Words {
 public:
  // `file` must outlive this. `separators` are white space too.
  explicit Words(const TextFile& file, std::string_view separators = "");

  bool at_end() const { return rest_.empty(); }
  // The next word, or nothing at the end.
  std::string_view peek() const;
  bool at_line_start() const { return line_ != last_line_; }
  Position position() const { return {file_.path, at_end() ? std::max(last_line_, 1) : line_}; }

  // `what` names the word in errors, such as that the file ends before it.
  Value take(std::string_view what);

 private:
  bool is_space(char c) const;
  void skip_space();

  const TextFile& file_;
  std::string_view separators_;
  std::string_view rest_;
  int line_ = 1;
  int last_line_ = 0;
};

}  // namespace rocelab
