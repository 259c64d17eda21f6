#include "lab/outside/image.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include "core/descriptor.h"
#include "core/process.h"
#include "core/temp_folder.h"
#include "core/text.h"
#include "doca/sources.h"

namespace rocelab {

GuestImage guest_image(const OutsideSettings& guest) {
  constexpr int kLacksPackages = 3;
  const TempFolder work;
  for (const EmbeddedFile& file : guest_files())
    write_text_file(work.path() / file.name, file.text);
  std::vector<std::string> command{"bash", work.path() / "make-image.sh", cache_folder()};
  command.insert(command.end(), guest.programs.begin(), guest.programs.end());
  Pipe output = new_pipe();
  const int builder = must(
      start_process(command, {"LC_ALL=C"}, {-1, output.writing.get(), -1}).value_or(-1), "bash");
  output.writing = {};
  const std::string answer = output.reading.read_to_end();
  int status = 0;
  waitpid(builder, &status, 0);
  if (WEXITSTATUS(status) == kLacksPackages) {
    throw InputError(
        guest.position, fmt::format("a soft-roce host needs Debian's {}", trim(answer)),
        fmt::format("Install what is missing with: sudo apt install --no-install-recommends {}",
                    trim(answer)));
  }
  if (status != 0)
    throw InputError(guest.position, "the guests' image could not be made",
                     "The lines above say why.");
  const std::vector<std::string_view> paths = lines_of(answer);
  return {paths.at(0), paths.at(1)};
}

}  // namespace rocelab
