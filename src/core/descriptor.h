// An open file or socket, which is closed with its owner.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace rocelab {

// For a system call that should not fail.
inline int must(int result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  // Or, if it does not block, all that there is.
  std::string read_to_end() const {
    std::string bytes;
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(number_, buffer.data(), buffer.size())) > 0;)
      bytes.append(buffer.data(), static_cast<size_t>(size));
    return bytes;
  }

 private:
  int number_ = -1;
};

struct Pipe {
  Descriptor reading;
  Descriptor writing;
};

inline Pipe new_pipe(int flags = 0) {
  std::array<int, 2> ends{};
  must(pipe2(ends.data(), O_CLOEXEC | flags), "pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace rocelab
