#include "cli/manual.h"

#include <fmt/format.h>

#include "core/text.h"

namespace rocelab {
namespace {

struct ManualItem {
  std::string term;
  std::string meaning;
};

struct ManualSection {
  std::string title;
  std::string summary;
  std::vector<ManualItem> items;
  std::string verbatim{};
};

constexpr std::string_view kIntroduction =
    "rocelab runs congestion controllers, built in or written for DOCA PCC, on modelled NICs "
    "behind "
    "switches that queue, mark, pause and drop. With --json, standard output is one JSON document "
    "and nothing else.";

void add_sections(const CLI::App& command, const std::string& name,
                  std::vector<ManualSection>& sections) {
  for (const CLI::App* const next : listed_commands(command))
    add_sections(*next, name + " " + next->get_name(), sections);
  if (!listed_commands(command).empty()) return;
  ManualSection section{name, command.get_description() + ".", {}, command.get_footer()};
  for (const CLI::Option* const option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    std::string term = option->get_name(false, true);
    if (option->get_positional()) {
      const std::string word =
          option->get_name(true) + (option->get_expected_max() > 1 ? "..." : "");
      section.title += option->get_required() ? " " + word : " [" + word + "]";
    } else if (option->get_items_expected_max() > 0) {
      // What follows a colon is a validator's description.
      term += " " + option->get_type_name().substr(0, option->get_type_name().find(':'));
    }
    section.items.push_back({replaced(term, ",-", ", -"), option->get_description()});
  }
  sections.push_back(std::move(section));
}

std::vector<ManualSection> sections_of(const CLI::App& app) {
  std::vector<ManualSection> sections;
  add_sections(app, app.get_name(), sections);
  sections.push_back({"Exit status",
                      "A command that runs on a lab's node has its own.",
                      {{"0", "Fine"},
                       {"1", "The work ran, and found an error or failed its gate"},
                       {"2", "Bad usage or input, or a file that cannot be written"},
                       {"130", "Interrupted; partial results were written"}}});
  sections.push_back({"Environment",
                      "None need be set.",
                      {{"CC", "The C compiler for controllers; the default is cc"},
                       {"ROCELAB_CACHE",
                        "Where compiled programs and guests' images are kept; the "
                        "default is ~/.cache/rocelab, which may be deleted"},
                       {"ROCELAB_EXACT", "If it is set, 'skip: steady' is read as 'skip: exact'"},
                       {"ROCELAB_LAB", "Which lab"},
                       {"ROCELAB_LABS", "Where labs keep their sockets and saved configurations"},
                       {"TMPDIR", "Where the results of a very large run wait"}}});
  return sections;
}

std::string roff(const std::string& text) {
  return "\\&" + replaced(replaced(text, "\\", "\\e"), "-", "\\-");
}

}  // namespace

std::vector<const CLI::App*> listed_commands(const CLI::App& command) {
  return command.get_subcommands([](const CLI::App* next) { return !next->get_group().empty(); });
}

std::string man_page(const CLI::App& app) {
  std::string page = fmt::format(
      ".TH ROCELAB 1 \"\" \"rocelab {}\"\n.ad l\n.nh\n.SH NAME\nrocelab \\- a RoCEv2 fabric in "
      "software\n.SH SYNOPSIS\n.B rocelab\n.I COMMAND\n[\\fIARGUMENT\\fP...]\n.SH "
      "DESCRIPTION\n{}\n",
      ROCELAB_VERSION, roff(std::string(kIntroduction)));
  for (const ManualSection& section : sections_of(app)) {
    page += fmt::format(".SS {}\n{}\n", roff(section.title), roff(section.summary));
    for (const ManualItem& item : section.items)
      page += fmt::format(".TP\n.B {}\n{}\n", roff(item.term), roff(item.meaning));
    if (!section.verbatim.empty())
      page += fmt::format(".PP\n.nf\n{}\n.fi\n", roff(section.verbatim));
  }
  return page + ".SH SEE ALSO\nThe manual, in\n.IR share/doc/rocelab .\n";
}

std::string command_reference(const CLI::App& app) {
  std::string page = fmt::format(
      "<!-- Made by ./dev docs, from src/cli. -->\n# Commands\n\n{} This page is also `man "
      "rocelab`.\n",
      kIntroduction);
  for (const ManualSection& section : sections_of(app)) {
    page += fmt::format("\n## {}\n\n{}\n", section.title, section.summary);
    if (!section.items.empty()) page += "\n";
    for (const ManualItem& item : section.items)
      page += fmt::format("- `{}`: {}\n", item.term, replaced(item.meaning, "*", "\\*"));
    if (!section.verbatim.empty()) page += fmt::format("\n```\n{}\n```\n", section.verbatim);
  }
  return page;
}

}  // namespace rocelab
