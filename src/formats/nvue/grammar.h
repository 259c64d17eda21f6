// The part of NVUE's grammar that bears on the model. Any other path is kept as it is typed.
#pragma once

#include <string>
#include <vector>

#include "formats/nvue/config.h"

namespace rocelab {

struct NvuePath {
  enum class Ending : uint8_t { kValue, kMember, kOther };

  NvueWords words;
  Ending ending = Ending::kOther;
};

struct ExpandedEdit {
  // With no ranges, and in one spelling: "enabled" and "disabled" for every switch.
  std::vector<NvuePath> paths;
  std::string not_modelled;  // The setting, if it would change what traffic meets on a real switch.
};

// Throws an InputError for a bad value, or a word that is nearly one that we know.
ExpandedEdit expand_edit(const NvueEdit& edit);

}  // namespace rocelab
