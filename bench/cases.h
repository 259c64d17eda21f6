// The rows of the table of runs: each case, its variants, and its peers.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "bench.h"
#include "measure.h"

namespace rocelab {

struct Variant {
  std::string name;
  std::vector<std::string> flags;
  bool is_tenfold = false;  // Or as long as if it were. It runs once, after the others.
  std::string program = ROCELAB_PROGRAM;
};

// The shell command gets the file's name, in a copy of its inputs, since it writes beside them.
struct Peer {
  std::string name;
  std::string command;
  std::filesystem::path file;
  std::vector<std::string> other_files{};
};

struct Case {
  std::string name;
  std::filesystem::path scenario;
  std::vector<Variant> variants{};
  std::vector<Peer> peers{};
  std::vector<std::string> flags{};  // For the case and all its variants.
};

constexpr const char* kEveryPacket = "--set=skip=none";
constexpr const char* kSkipExact = "--set=skip=exact";
constexpr const char* kSkipSteady = "--set=skip=steady";

inline std::string bench_file(const std::string& name) {
  return ROCELAB_SOURCE "/bench/" + name + ".yaml";
}

// Those that measure what a packet costs. The first are from the reference data, and write some
// inputs into `scratch`.
std::vector<Case> ns3_cases(const Options& options, const std::filesystem::path& scratch);
std::vector<Case> own_cases(const Options& options);
// Those that measure what skipping gains.
std::vector<Case> skipping_cases();

// It runs in `copy`, which must be empty.
Measured run_peer(const Peer& peer, const std::filesystem::path& copy);

}  // namespace rocelab
