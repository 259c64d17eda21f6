// The hosts of a fleet, from lines of "name [user] [# comment]".
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rocelab {

struct FleetHost {
  std::string name;
  std::string user{};  // Empty leaves it to ssh.
};

// Both throw an InputError. No name or user that is returned can be taken for a flag or for code.
std::vector<FleetHost> read_inventory(const std::filesystem::path& file);
// In the inventory's order. With no names, all.
std::vector<FleetHost> hosts_among(std::vector<FleetHost> inventory,
                                   const std::vector<std::string>& names);

}  // namespace rocelab
