// What a topology file says, whichever tool it is for: DOT, NVIDIA Air or containerlab.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/inputs.h"
#include "formats/value.h"

namespace rocelab {

struct Cabling {
  struct Node {
    std::string name;
    // Words such as "leaf" or "cumulus-vx-5.13", the most telling first.
    std::vector<std::string> hints;
    Value config{};  // Its configuration or the path of that, if the file gives one.
    std::optional<bool> is_switch{};
  };

  struct End {
    std::string node;
    std::string port;  // May be empty.
  };

  struct Link {
    End a;
    End b;
    Value settings;  // A map, perhaps with `speed`, `delay` or `cable`. Its position is the link's.
  };

  std::vector<Node> nodes;  // Every one that a link names.
  std::vector<Link> links;
};

// Each throws an InputError for a file that is malformed.
Cabling read_dot(const TextFile& file);
Cabling read_air(const Value& document);
Cabling read_containerlab(const Value& document);

bool is_dot(std::string_view text);
bool is_air(const Value& document);
bool is_containerlab(const Value& document);

// Empty if it is none of the three.
std::optional<Cabling> read_cabling(const TextFile& file);

}  // namespace rocelab
