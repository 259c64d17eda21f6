// The bytes are tried as they would come from the socket. Then each line is a request, as
// "NODE COMMAND...", or with "> " before it a library's call to the last of those.
#include "core/text.h"
#include "fuzz/targets.h"
#include "lab/commands.h"
#include "support/lab_rig.h"

namespace rocelab {
namespace {

void fuzz_framing(std::string bytes) {
  try {
    while (const std::optional<Message> message = take_message(bytes)) {
      if (encode(decode_request(message->body)) != encode(Message::Kind::kRequest, message->body))
        throw std::logic_error("a request does not encode as it came");
    }
  } catch (const ProtocolError&) {
    return;
  }
}

// These write files, or compile and load code, wherever their words say.
bool leaves_the_model(const std::vector<std::string_view>& words) {
  const LabCommand* const command =
      find_lab_command(words[1] == "lab" && words.size() > 2 ? fmt::format("lab {}", words[2])
                                                             : std::string(words[1]));
  return command == nullptr || command->start == lab_save || command->start == lab_report ||
         command->start == pcc_tool || command->start == doca_pcc_session;
}

}  // namespace

void fuzz_lab_protocol(const std::string& bytes) {
  constexpr size_t kMostLines = 24;
  fuzz_framing(bytes);
  const std::vector<std::string_view> lines = lines_of(bytes);
  if (bytes.find('\0') != std::string::npos || lines.size() > kMostLines) return;
  LabRig rig(bytes.starts_with("bf3")
                 ? "topology: {loopback: {}}"
                 : "topology: {leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 2}}");
  LabRig::Job* last = nullptr;
  for (const std::string_view line : lines) {
    const std::vector<std::string_view> words = split(line, " ");
    if (words.size() < 2) continue;
    if (words[0] != ">") {
      if (leaves_the_model(words)) continue;
      last = &rig.start(words[0] == "-" ? "" : std::string(words[0]),
                        fmt::format("{}", fmt::join(words.begin() + 1, words.end(), " ")));
    } else if (last != nullptr && last->session && !last->session->has_call()) {
      last->session->call(std::string(trim(trim(line).substr(1))));
    }
    rig.pass(10_us);
  }
}

}  // namespace rocelab
