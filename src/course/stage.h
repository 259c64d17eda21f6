// A scratch copy of a course, in which the tools that make handouts may write.
#pragma once

#include <span>

#include "core/embedded_file.h"
#include "core/finding.h"
#include "core/process.h"
#include "core/temp_folder.h"
#include "course/generate.h"

namespace rocelab {

std::span<const EmbeddedFile> handout_styles();

// GitHub's, but with tables that wrap, and with dollars and backslashes as text.
constexpr const char* kMarkdown =
    "--from=markdown+gfm_auto_identifiers+lists_without_preceding_blankline+autolink_bare_uris"
    "-tex_math_dollars-raw_tex-citations-subscript-superscript-blank_before_header";

class Stage {
 public:
  Stage(const Course& course, const FileTree& scaffold);

  const Course& course() const { return course_; }
  std::filesystem::path files() const { return scratch_.path() / "files"; }
  // Outside the files.
  std::filesystem::path aside(const std::string& name) const { return scratch_.path() / name; }
  // Of the course's files, and not the tools'.
  std::vector<std::string> with_extension(std::string_view extension) const;
  std::vector<std::string> guides() const;
  bool has_slides() const { return scaffold_.contains(course_.slides); }

  // In the folder of `file`. Empty, with a finding about that file, if it fails.
  std::optional<ProcessResult> run(const std::string& file,
                                   const std::vector<std::string>& command);
  void flaw(std::string code, std::string where, std::string message);
  std::vector<Finding>& findings() { return findings_; }

 private:
  const Course& course_;
  const FileTree& scaffold_;
  TempFolder scratch_;
  std::vector<Finding> findings_;
};

// Each returns what it has made.
FileTree make_figures(Stage& stage);
FileTree make_pdfs(Stage& stage);
FileTree make_slides(Stage& stage);
FileTree make_site(Stage& stage);
// After the figures. Links to other sites are not followed.
void check_links(Stage& stage);

}  // namespace rocelab
