// `lab report` and `lab save`. Each works in a copy of the process, so the lab runs on.
#include "core/text_file.h"
#include "lab/commands.h"
#include "lab/whole/present.h"
#include "report/output_files.h"
#include "report/run_page.h"
#include "report/summary.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSavedMark = "# A lab, as it was saved.";

std::string write_report(Session& session) {
  Lab& lab = session.lab();
  const std::string named = session.arguments().at(0);
  const fs::path path = session.path_of(named);
  PresentScenario present = present_scenario(lab, "inputs");
  LoadedScenario now{lab.loaded().name, lab.scenario(), std::move(present.yaml), {}, {}};
  for (TextFile& file : present.files) now.inputs.add_copy(std::move(file));
  const Results results = lab.simulation().results();
  if (path.extension() == ".html") {
    prepare_folder(path.parent_path());
    write_text_file(path, run_page(now, results));
    return fmt::format("The report so far is {}.\n", named);
  }
  OutputFiles(path, now).write(
      results, summary_json(now.scenario, results, cost_since(lab.pace().start(), 1)));
  return where_results_are(named);
}

std::string write_scenario(Session& session) {
  fs::path named = session.arguments().at(0);
  const bool is_file = named.extension() == ".yaml" || named.extension() == ".yml";
  const std::string inputs = is_file ? named.stem().string() + ".inputs" : "inputs";
  if (!is_file) named /= "scenario.yaml";
  const fs::path path = session.path_of(named);
  if (fs::exists(path) && fs::file_size(path) > 0 &&
      !read_text_file(path, {named}).starts_with(kSavedMark))
    throw InputError({named}, "this file is not a saved lab, and would be lost",
                     "Choose another name, or remove it.");
  const PresentScenario present = present_scenario(session.lab(), inputs);
  prepare_folder(path.parent_path());
  for (const TextFile& file : present.files) {
    prepare_folder((path.parent_path() / file.path).parent_path());
    write_text_file(path.parent_path() / file.path, file.text);
  }
  write_text_file(path, fmt::format("{}\n{}", kSavedMark, present.yaml));
  return fmt::format("The lab is saved as {}, with its configurations in {}.\n", named.string(),
                     (named.parent_path() / inputs).string());
}

}  // namespace

Task lab_report(Session& session) {
  return session.in_a_copy([&session] { return write_report(session); });
}

Task lab_save(Session& session) {
  return session.in_a_copy([&session] { return write_scenario(session); });
}

}  // namespace rocelab
