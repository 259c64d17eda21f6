#include "fleet/verbs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/error.h"

namespace rocelab {
namespace {

using std::chrono::seconds;

constexpr auto kFleetVerbs = std::to_array<FleetVerb>({
    {"doca", "Which DOCA each card has", "doca source", "doca"},
    {"firmware", "Which firmware it runs", "fw fw_source", "fw"},
    {"links", "The state, speed and loopback mode of its uplinks", "summary", "summary"},
    {"pcc-ready", "Whether its firmware lets PCC run", "verdict upcc dpa device", "verdict"},
    {"deps", "Which packages it lacks; --install adds them", "verdict needed added tools",
     "verdict", seconds(1800)},
    {"loopback", "Wipe its bridges and sub-functions, and lay out the loopback", "verdict",
     "verdict", seconds(300), true},
    {"test-tutorial", "Build and run the tutorial there, from start to end",
     "verdict step bw_base ecn bw_pcc", "verdict", seconds(600), false, true},
});

std::string_view script_called(std::string_view name) {
  return std::ranges::find(fleet_scripts(), fmt::format("{}.sh", name), &EmbeddedFile::name)->text;
}

std::string unpacker_of_tutorial() {
  std::string text =
      "# Writes the solutions of the pcc-ecn course into the working folder.\nunpack_tutorial() "
      "{\n";
  for (const EmbeddedFile& file : tutorial_files())
    text += fmt::format("mkdir -p \"$(dirname {0})\"\ncat >{0} <<'END_OF_FILE'\n{1}END_OF_FILE\n",
                        file.name, file.text);
  return text + "}\n";
}

}  // namespace

std::span<const FleetVerb> fleet_verbs() { return kFleetVerbs; }

const FleetVerb& fleet_verb(const std::string& name) {
  const auto* const found = std::ranges::find(kFleetVerbs, name, &FleetVerb::name);
  if (found != kFleetVerbs.end()) return *found;
  throw InputError({"fleet " + name}, "there is no such verb",
                   suggest(name, names_of(kFleetVerbs)));
}

// Bash reads its script as it goes, so nothing runs until the last line, and nothing else may read.
std::string script_of(const FleetVerb& verb) {
  return fmt::format("#!/usr/bin/env bash\n{}\n{}\n{}\nmain \"$@\" </dev/null\n",
                     script_called("common"), script_called(verb.name),
                     verb.carries_tutorial ? unpacker_of_tutorial() : "");
}

}  // namespace rocelab
