// What a command and its lab say to each other. A message is its kind, its length in four bytes of
// this machine's order, and that many bytes.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace rocelab {

struct Message {
  enum class Kind : char {
    kRequest = 'Q',
    kInterrupt = 'I',
    kOutput = 'O',
    kErrors = 'E',
    kExit = 'X',
    // A library's session lasts. Each call gets one answer, and news may come at any time.
    kCall = 'C',
    kAnswer = 'A',
    kNews = 'N',
  };

  Kind kind;
  std::string body;
};

class ProtocolError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string encode(Message::Kind kind, std::string_view body);
// Takes the first message out of `bytes`, if all of it is there. Throws a ProtocolError.
std::optional<Message> take_message(std::string& bytes);

struct Request {
  std::string node;  // Empty for the lab as a whole.
  std::vector<std::string> words;
  std::string input{};   // The text of a file that it names.
  std::string folder{};  // Where it was typed.
  int process = 0;       // Its client, as the socket tells. Zero if that is not known.
};

std::string encode(const Request& request);
// Throws a ProtocolError.
Request decode_request(std::string_view body);

}  // namespace rocelab
