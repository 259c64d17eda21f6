#include "formats/nvue.h"

#include <fmt/format.h>

#include <sstream>

#include "core/text.h"

namespace rocelab {

Qos read_nvue(const std::vector<NvueText>& texts) {
  bool roce = false;
  bool lossless = true;
  for (const NvueText& text : texts) {
    Position position = text.first_line;
    std::istringstream lines(text.commands);
    for (std::string line; std::getline(lines, line); position.line += position.line > 0 ? 1 : 0) {
      const auto words = split(std::string_view(line).substr(0, line.find('#')), " \t");
      const std::string command = fmt::format("{}", fmt::join(words, " "));
      if (command.empty() || command.starts_with("nv config ")) continue;
      if (command == "nv set qos roce" || command == "nv set qos roce enable on") {
        roce = true;
      } else if (command == "nv set qos roce mode lossless" ||
                 command == "nv set qos roce mode lossy") {
        roce = true;
        lossless = command.ends_with("lossless");
      } else if (command == "nv unset qos roce" || command == "nv set qos roce enable off") {
        roce = false;
      } else {
        throw InputError(position,
                         fmt::format("'{}' is not a command that this version reads", command),
                         "It reads 'nv set qos roce', alone or with 'mode lossless' or 'mode "
                         "lossy'. Set thresholds with the 'ecn' key.");
      }
    }
  }
  Qos qos = roce ? roce_qos() : factory_qos();
  if (!lossless) qos.lossless_priorities = 0;
  return qos;
}

}  // namespace rocelab
