#include "evaluate/source_hash.h"

#include <fmt/format.h>

#include <set>

#include "core/process.h"
#include "core/text.h"
#include "doca/compiler.h"
#include "doca/sources.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

constexpr size_t kHashDigits = 64;

// The compiler's -H lists what it opens, after a dot for each level.
void add_own_files(const PccBuild& build, const Position& at, std::set<fs::path>& files) {
  const Sources sources(build, at);
  const bool is_packaged = build.folder.starts_with(kInSdk);
  for (const std::string& file : sources.files()) {
    files.insert(fs::weakly_canonical(file));
    const std::string listing = sources.try_compiler({"-H", "-M", file}).errors;
    for (const std::string_view line : lines_of(listing)) {
      if (!line.starts_with('.')) continue;
      const std::string header = fs::weakly_canonical(line.substr(line.find(' ') + 1));
      const bool is_ours = header.starts_with(fs::weakly_canonical(sources.sdk()).string());
      if (!header.starts_with("/usr/include") && !header.starts_with("/usr/lib") &&
          (is_packaged || !is_ours))
        files.insert(header);
    }
  }
}

std::string shell_output(const std::string& line, const std::vector<std::string>& arguments) {
  std::vector<std::string> command{"sh", "-c", line, "sh"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const std::optional<ProcessResult> result = run_process(command);
  if (result && result->status == 0) return result->output;
  throw std::runtime_error("cannot hash the source: " +
                           (result ? result->errors : "there is no sh"));
}

}  // namespace

Json source_hash(const ControllerChoice& choice) {
  std::set<fs::path> files;
  if (const std::optional<PccSettings>& pcc = choice.pcc) {
    add_own_files(pcc->build, choice.position, files);
    if (!pcc->np_folder.empty()) add_own_files(np_build_of(*pcc), choice.position, files);
  } else {
    files.insert(this_program());
  }
  const fs::path folder = fs::is_directory(choice.name) && choice.pcc
                              ? fs::canonical(choice.name)
                              : files.begin()->parent_path();
  std::vector<std::string> arguments;
  for (const fs::path& file : files) arguments.push_back(file.lexically_relative(folder));
  std::ranges::sort(arguments);
  arguments.insert(arguments.begin(), folder);
  const std::string listing = shell_output(R"(cd "$1" && shift && sha256sum -- "$@")", arguments);
  return {
      {"cc", choice.name},
      {"sha256", shell_output(R"(printf %s "$1" | sha256sum)", {listing}).substr(0, kHashDigits)},
      {"files", lines_of(listing)}};
}

}  // namespace rocelab
