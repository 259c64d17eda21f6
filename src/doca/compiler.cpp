#include "doca/compiler.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/digest.h"
#include "core/process.h"
#include "core/text.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostEntries = 20'000;

// The card's compiler is clang for RISC-V, where char is unsigned, and controllers pun types.
// Without tail calls, a crash in a library function still has the user's line on the stack.
constexpr std::string_view kCompileFlags =
    "-std=gnu11 -O2 -g -fPIC -ffreestanding -funsigned-char -fno-strict-aliasing -fwrapv "
    "-fno-semantic-interposition -Werror=implicit-function-declaration -Wno-attributes "
    "-fno-optimize-sibling-calls -DE_MODE_LE -DSIMX_BUILD";
// These leave only the program's own globals writable, and keep exit() from ending our process.
constexpr std::string_view kLinkFlags =
    "-shared -nostartfiles -Wl,-Bsymbolic,-z,now,-z,relro,--wrap=exit";

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path cache_folder() {
  fs::path folder = environment("ROCELAB_CACHE");
  if (folder.empty()) {
    const fs::path caches = environment("XDG_CACHE_HOME");
    folder = (caches.empty() ? fs::path(environment("HOME")) / ".cache" : caches) / "rocelab";
  }
  std::error_code error;
  fs::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK) != 0) {
    throw InputError({folder.string()}, "cannot keep compiled controllers in this folder",
                     "Set ROCELAB_CACHE to a folder that you can write to.");
  }
  return fs::absolute(folder);
}

fs::path unpack_sdk(const fs::path& cache) {
  std::string everything;
  for (const EmbeddedFile& file : sdk_files()) everything.append(file.name).append(file.text);
  fs::path root = cache / fmt::format("sdk-{}", digest_of(everything));
  for (const EmbeddedFile& file : sdk_files()) {
    const fs::path path = root / file.name;
    if (fs::exists(path)) continue;
    fs::create_directories(path.parent_path());
    write_text_file(path, file.text);
  }
  return root;
}

struct Sources {
  std::vector<std::string> folders;
  std::vector<std::string> files;
};

Sources find_sources(const fs::path& folder, const Position& named_at) {
  Sources sources{{folder.string()}, {}};
  size_t entries = 0;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (++entries > kMostEntries) {
      throw InputError(named_at,
                       fmt::format("{} holds too many files to be a controller", folder.string()),
                       "Name the folder that holds just its device code.");
    }
    // Hidden files include editors' backups and the "._" twins that macOS leaves in archives.
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_directory()) {
      sources.folders.push_back(entry->path().string());
    } else if (entry->path().extension() == ".c") {
      sources.files.push_back(entry->path().string());
    }
  }
  if (sources.files.empty()) {
    throw InputError(named_at, fmt::format("{} holds no C file", folder.string()),
                     "Name the folder with the code that defines doca_pcc_dev_user_algo.");
  }
  std::ranges::sort(sources.folders);
  std::ranges::sort(sources.files);
  return sources;
}

void append_words(std::vector<std::string>& command, std::string_view words) {
  for (const std::string_view word : split(words, " ")) command.emplace_back(word);
}

// Returns its standard output.
std::string run_compiler(std::vector<std::string> command, const std::vector<std::string>& more,
                         const Position& named_at) {
  command.insert(command.end(), more.begin(), more.end());
  std::optional<ProcessResult> result = run_process(command);
  if (!result) {
    throw InputError(named_at, fmt::format("cannot run the C compiler '{}'", command[0]),
                     "Install one (apt install gcc), or name yours in the CC variable.");
  }
  if (result->status != 0) {
    throw InputError(named_at,
                     fmt::format("the controller does not compile:\n{}", trim(result->errors)),
                     "Mend the first error above. Every C file under the folder is compiled.");
  }
  return std::move(result->output);
}

}  // namespace

fs::path compile_folder(const fs::path& folder, const Position& named_at) {
  const Sources sources = find_sources(folder, named_at);
  const fs::path cache = cache_folder();
  const fs::path sdk = unpack_sdk(cache);

  std::vector<std::string> command;
  append_words(command, environment("CC"));
  if (command.empty()) command.emplace_back("cc");
  append_words(command, kCompileFlags);
  command.push_back(fmt::format("-I{}", (sdk / "include").string()));
  for (const std::string& path : sources.folders) command.push_back(fmt::format("-I{}", path));
  command.push_back(fmt::format("-I{}", (sdk / "sample").string()));
  command.insert(command.end(), sources.files.begin(), sources.files.end());

  // The key is the preprocessor's output, which covers headers from outside the folder too.
  const std::string text = run_compiler(command, {"-E", "-fno-working-directory"}, named_at);
  const std::string key =
      digest_of(fmt::format("{} {}\n{}", fmt::join(command, " "), kLinkFlags, text));
  fs::path library = cache / fmt::format("{}.so", key);
  if (!fs::exists(library)) {
    const fs::path draft = cache / fmt::format("{}.{}.part", key, gettid());
    append_words(command, kLinkFlags);
    run_compiler(command, {"-o", draft.string()}, named_at);
    fs::rename(draft, library);
  }
  return library;
}

}  // namespace rocelab
