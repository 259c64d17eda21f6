#include "lab/card/build_tools.h"

#include <sstream>

#include "core/process.h"
#include "core/text.h"
#include "core/tools.h"
#include "doca/install_tree.h"
#include "lab/commands.h"
#include "lab/process/client.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMountedMark = "ROCELAB_MOUNTED";

std::string needed_program(const std::string& name) {
  if (const std::optional<std::string> program = real_program(name)) return *program;
  throw ToolError(fmt::format("{}: command not found\nrocelab: Install it outside the lab: {}",
                              name, how_to_install(name)),
                  127);
}

// Another /opt is laid over the real one, so that nothing is ever made in that.
Words mounting(const fs::path& tree) {
  const fs::path opt = fs::path(kMellanox).parent_path();
  Words words{needed_program("bwrap"), "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", opt};
  std::error_code unreadable;
  for (const fs::path& entry : fs::directory_iterator(opt, unreadable)) {
    if (entry != kMellanox) words.insert(words.end(), {"--dev-bind-try", entry, entry});
  }
  words.insert(words.end(),
               {"--ro-bind", tree, std::string(kMellanox), "--setenv", kMountedMark, tree, "--"});
  Words trial = words;
  trial.emplace_back("true");
  const ProcessResult result = fs::is_directory(opt)
                                   ? run_process(trial).value_or(ProcessResult{1, {}, {}, 0, {}})
                                   : ProcessResult{1, {}, "There is no /opt.", 0, {}};
  if (result.status != 0)
    throw ToolError(fmt::format("rocelab: bubblewrap cannot make a private mount here. {}",
                                trim(result.errors)));
  return words;
}

[[noreturn]] void become_in_mount(const LabHome& home, const Request& request,
                                  const Words& command) {
  const fs::path tree = install_tree(release_at(home, request));
  Words words = environment(kMountedMark) == tree ? Words() : mounting(tree);
  words.insert(words.end(), command.begin(), command.end());
  become(words);
}

}  // namespace

DocaRelease release_at(const LabHome& home, const Request& request) {
  DocaRelease release;
  std::istringstream(ask(home, {request.node, {"lab doca-release"}})) >> release.major >>
      release.minor;
  return release;
}

std::string in_install_tree(const LabHome& home, const Request& request, const std::string& word) {
  if (!(word + "/").starts_with(std::string(kMellanox) + "/")) return word;
  return install_tree(release_at(home, request)).string() + word.substr(kMellanox.size());
}

int local_pkg_config(const LabHome& home, const Request& request) {
  const std::string program = needed_program(request.words[0]);
  const std::string others = environment("PKG_CONFIG_PATH");
  const fs::path ours = install_tree(release_at(home, request)) / "doca/lib/pkgconfig";
  setenv("PKG_CONFIG_PATH", (ours.string() + (others.empty() ? "" : ":" + others)).c_str(), 1);
  Words words = request.words;
  // Build scripts seldom quote these paths, so a space in them would do harm.
  if (ours.string().find(' ') != std::string::npos) {
    if (environment(kMountedMark).empty()) {
      fmt::print(stderr,
                 "rocelab: The cache's path has a space in it. If that breaks the build, put "
                 "'with_doca' first.\n");
    } else if (std::ranges::any_of(words, [](const std::string& word) {
                 return word.starts_with("doca") || word == "libdpdk" || word == "libflexio";
               })) {
      words.push_back(fmt::format("--define-variable=prefix={}/doca", kMellanox));
    }
  }
  become(words, program);
}

// Most projects do not need the mount, so they are built even where it cannot be had.
int local_builder(const LabHome& home, const Request& request) {
  Words words = request.words;
  words[0] = needed_program(words[0]);
  try {
    become_in_mount(home, request, words);
  } catch (const std::runtime_error& error) {
    if (request.words[0] == "meson")
      fmt::print(stderr, "{}\nrocelab: So this build has no {} of the lab's.\n", error.what(),
                 kMellanox);
  }
  become(words);
}

int local_with_doca(const LabHome& home, const Request& request) {
  Words words(request.words.begin() + 1, request.words.end());
  if (words.empty()) words = {"bash", "--rcfile", home.bashrc()};
  if (words[0].starts_with('-'))
    throw ToolError(
        "Usage: with_doca [COMMAND...]\nRuns it, or a shell, with the lab's /opt/mellanox.");
  become_in_mount(home, request, words);
}

}  // namespace rocelab
