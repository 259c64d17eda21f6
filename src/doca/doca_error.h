// A refusal by the card, with the code that DOCA's function returns.
#pragma once

#include <doca_error.h>

#include <stdexcept>
#include <string>

namespace rocelab {

class DocaError : public std::runtime_error {
 public:
  DocaError(doca_error_t code, const std::string& sentences)
      : runtime_error(sentences), code_(code) {}
  doca_error_t code() const { return code_; }

 private:
  doca_error_t code_;
};

}  // namespace rocelab
