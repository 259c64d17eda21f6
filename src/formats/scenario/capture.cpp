#include <fmt/format.h>

#include <algorithm>

#include "formats/scenario/parts.h"
#include "formats/section.h"

namespace rocelab {
namespace {

constexpr Bytes kWholeFrames = 65535_B;

std::string read_file_name(const Value& value, const std::vector<Capture>& earlier) {
  const std::filesystem::path path = text_of(value);
  const std::string extension = path.extension();
  const bool is_ours = extension == ".csv" || extension == ".json" || extension == ".yaml" ||
                       extension == ".html" || extension == ".log" || path == "inputs";
  if (path.empty() || path != path.filename() || path == "." || path == ".." || is_ours) {
    refuse(value, fmt::format("a capture cannot be written to '{}'", value.text),
           "Give a plain name, like swp1.pcap. It goes into the output folder.");
  }
  if (std::ranges::count(earlier, value.text, &Capture::file) > 0) {
    refuse(value, fmt::format("two captures are called {}", value.text), "Give each its own name.");
  }
  return value.text;
}

}  // namespace

std::vector<Capture> read_captures(Value& value, const NodeNames& names) {
  std::vector<Capture> captures;
  for (Value& entry : items_of(value, "{at: sw0:swp1, file: swp1.pcap}")) {
    Section section(entry, keys_at("capture"));
    const Value& at = section.need("at", "sw0:swp1");
    Capture capture;
    capture.port = names.port(at);
    capture.position = entry.position;
    std::string usual = at.text + ".pcap";
    std::ranges::replace_if(
        usual, [](char c) { return c == ':' || c == '/'; }, '-');
    capture.file = read_file_name(section.get("file", usual), captures);
    capture.snap_length = bytes_of(section.get("snap_length", std::to_string(kWholeFrames.count())),
                                   14_B, kWholeFrames);
    capture.from = Time(duration_of(section.get("from", "0us"), {}, kLongestRun));
    if (const Value* const until = section.find("until")) {
      capture.until = Time(duration_of(*until, capture.from.since_zero() + 1_ns, kLongestRun));
    }
    captures.push_back(std::move(capture));
  }
  return captures;
}

}  // namespace rocelab
