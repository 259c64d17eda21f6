#include "lab/process/protocol.h"

#include <cstdint>
#include <cstring>

namespace rocelab {
namespace {

constexpr size_t kHeaderSize = 5;
constexpr uint32_t kLongestBody = 16 << 20;
constexpr std::string_view kGreeting = "rocelab lab 1";

}  // namespace

std::string encode(Message::Kind kind, std::string_view body) {
  if (body.size() > kLongestBody) throw ProtocolError("a lab takes no more than 16 MiB at once");
  const auto size = static_cast<uint32_t>(body.size());
  std::string bytes(kHeaderSize, static_cast<char>(kind));
  std::memcpy(&bytes[1], &size, sizeof(size));
  return bytes.append(body);
}

std::optional<Message> take_message(std::string& bytes) {
  if (bytes.size() < kHeaderSize) return std::nullopt;
  uint32_t size = 0;
  std::memcpy(&size, &bytes[1], sizeof(size));
  if (size > kLongestBody || std::string_view("QIOEXCAN").find(bytes[0]) == std::string_view::npos)
    throw ProtocolError("this is not a lab's protocol");
  if (bytes.size() < kHeaderSize + size) return std::nullopt;
  Message message{static_cast<Message::Kind>(bytes[0]), bytes.substr(kHeaderSize, size)};
  bytes.erase(0, kHeaderSize + size);
  return message;
}

// Each field ends with a zero byte, which no argument and no text file holds.
std::string encode(const Request& request) {
  std::string body(kGreeting);
  body += '\0' + request.node + '\0' + request.folder + '\0' + request.input + '\0';
  for (const std::string& word : request.words) body += word + '\0';
  return encode(Message::Kind::kRequest, body);
}

Request decode_request(std::string_view body) {
  constexpr size_t kMostFields = 4096;
  std::vector<std::string> fields;
  for (size_t end = 0;
       (end = body.find('\0')) != std::string_view::npos && fields.size() < kMostFields;
       body.remove_prefix(end + 1))
    fields.emplace_back(body.substr(0, end));
  if (!fields.empty() && fields[0] != kGreeting)
    throw ProtocolError("this lab was started by another version; take it down and up again");
  if (fields.size() < 5 || !body.empty()) throw ProtocolError("the lab cannot read this request");
  return {fields[1], {fields.begin() + 4, fields.end()}, fields[3], fields[2]};
}

}  // namespace rocelab
