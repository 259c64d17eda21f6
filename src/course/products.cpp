// The command lines of Graphviz, pandoc, XeLaTeX and MkDocs, and what their logs say of the result.
#include <fmt/format.h>

#include "core/text.h"
#include "core/text_file.h"
#include "course/stage.h"
#include "report/findings_json.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

// A name could otherwise be taken for a flag.
std::string here(const std::string& file) { return "./" + fs::path(file).filename().string(); }

// MkDocs puts the site's name into its pages as it is.
std::string escaped_for_html(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += std::string_view("<>&\"'").find(c) == std::string_view::npos
                   ? std::string(1, c)
                   : fmt::format("&#{};", int{c});
  return escaped;
}

// TeX sets the line that is too long under its warning, with the names of its fonts.
std::string words_of_box(std::string_view box) {
  std::string text;
  for (const std::string_view word : split(box, " ")) {
    const size_t font = word.find("\\TU/");
    if (word.find("[]") != 0 || word.size() > 2)
      text.append(word.substr(0, font)).append(font == std::string_view::npos ? " " : "");
  }
  return std::string(trim(text).substr(0, 70));
}

void read_tex_log(const std::string& log, const std::string& guide, Stage& stage) {
  constexpr std::string_view kMissing = "Missing character: There is no ";
  constexpr std::string_view kOverfull = "Overfull \\hbox (";
  const std::vector<std::string_view> lines = lines_of(log);
  for (size_t at = 0; at + 1 < lines.size(); ++at) {
    const std::string_view line = lines[at];
    if (line.starts_with(kMissing)) {
      const std::string_view glyph =
          line.substr(kMissing.size(), line.find(" in font") - kMissing.size());
      stage.flaw("dropped-glyph", guide,
                 fmt::format("The PDF's font has no {}, so it is left out. Use another character.",
                             glyph));
    } else if (line.starts_with(kOverfull)) {
      stage.flaw("overfull-line", guide,
                 fmt::format("A line of the PDF is {}: \"{}\". Break it.",
                             line.substr(kOverfull.size(), line.find(')') - kOverfull.size()),
                             words_of_box(lines[at + 1])));
    }
  }
}

}  // namespace

FileTree make_figures(Stage& stage) {
  FileTree made;
  for (const std::string& source : stage.with_extension(".dot")) {
    for (const std::string format : {"png", "svg"}) {
      const std::string figure = fs::path(source).replace_extension(format);
      if (!stage.run(source, {"dot", "-T" + format, format == "png" ? "-Gdpi=300" : "-Gdpi=72",
                              here(source), "-o", here(figure)}))
        break;
      made[figure.starts_with("figures/") ? figure.substr(figure.find('/') + 1) : figure] =
          read_tree_file(stage.files() / figure);
    }
  }
  return made;
}

FileTree make_pdfs(Stage& stage) {
  FileTree made;
  const fs::path tex = stage.aside("guide.tex");
  for (const std::string& guide : stage.guides()) {
    const std::vector<std::string> xelatex{"xelatex",
                                           "-no-shell-escape",
                                           "-interaction=nonstopmode",
                                           "-halt-on-error",
                                           "-output-directory=" + stage.aside("").string(),
                                           tex};
    fs::remove(stage.aside("guide.aux"));
    // The second pass has the tables' widths and the links' targets.
    const bool is_made =
        stage.run(guide, {"pandoc", kMarkdown, "--standalone", "--no-highlight", "--metadata-file",
                          stage.aside("guide.yaml"), "--include-in-header",
                          stage.aside("header.tex"), here(guide), "-o", tex}) &&
        stage.run(guide, xelatex) && stage.run(guide, xelatex);
    if (!is_made) continue;
    read_tex_log(read_tree_file(stage.aside("guide.log")).bytes, guide, stage);
    made[fs::path(guide).replace_extension("pdf")] = read_tree_file(stage.aside("guide.pdf"));
  }
  return made;
}

FileTree make_slides(Stage& stage) {
  const std::string& slides = stage.course().slides;
  const fs::path page = stage.aside("slides.html");
  if (!stage.run(slides,
                 {"pandoc", kMarkdown, "--to=dzslides", "--self-contained", "--slide-level=2",
                  "--css", stage.aside("slides.css"),
                  "--metadata=pagetitle:" + stage.course().title, here(slides), "-o", page}))
    return {};
  return {{"slides.html", read_tree_file(page)}};
}

FileTree make_site(Stage& stage) {
  // JSON is YAML, and keeps the title text. The theme's highlighter would come from another site.
  const Json settings{{"site_name", escaped_for_html(stage.course().title)},
                      {"docs_dir", stage.aside("pages")},
                      {"site_dir", stage.aside("site")},
                      {"use_directory_urls", false},
                      {"plugins", Json::array()},
                      {"extra_css", {"site.css"}},
                      {"theme", {{"name", "mkdocs"}, {"highlightjs", false}}}};
  write_text_file(stage.aside("mkdocs.yml"), json_text(settings));
  fs::copy(stage.files(), stage.aside("pages"),
           fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  fs::copy(stage.aside("site.css"), stage.aside("pages"), fs::copy_options::skip_existing);
  fs::remove(stage.aside("pages") / stage.course().slides);
  if (!stage.run("the site",
                 {"mkdocs", "build", "--quiet", "--config-file", stage.aside("mkdocs.yml")}))
    return {};
  return read_tree(stage.aside("site"));
}

}  // namespace rocelab
