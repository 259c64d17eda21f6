#include "course/course.h"

#include <fmt/format.h>

#include "core/pasted.h"
#include "core/text.h"
#include "course/file_tree.h"
#include "formats/section.h"
#include "formats/yaml.h"

namespace rocelab {
namespace {

namespace fs = std::filesystem;

std::string inner_path(const std::string& text, const Value& named_at) {
  std::string path = fs::path(text).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  if (stays_inside(path)) return path;
  refuse(named_at, fmt::format("'{}' is not a path inside the course", text),
         "Give it from the course's folder, with no '..'.");
}

std::string existing_path(const std::string& text, const Value& named_at, const fs::path& folder) {
  std::string path = inner_path(text, named_at);
  if (fs::exists(fs::symlink_status(folder / path))) return path;
  refuse(named_at, fmt::format("the course has no {}", path),
         "Give the path from the course's folder.");
}

std::string text_or(Section& section, std::string_view key, const std::string& otherwise) {
  const Value* const value = section.find(key);
  return value != nullptr ? text_of(*value) : otherwise;
}

Exercise read_exercise(Value& value, const fs::path& folder) {
  Section section(value,
                  {"name", "title", "hint", "build", "run", "lab", "node", "time_limit", "checks"});
  Exercise exercise;
  exercise.name = text_of(section.need("name", "mark"));
  exercise.title = text_or(section, "title", "");
  exercise.hint = text_or(section, "hint", "");
  exercise.build = text_or(section, "build", "");
  exercise.run = text_of(section.need("run", "rocelab run incast.yaml --cc . --json"));
  exercise.time_limit = duration_of(section.get("time_limit", "120s"), 1_s, 86'400_s);
  if (const Value* const lab = section.find("lab")) {
    exercise.lab = fs::absolute(folder / existing_path(text_of(*lab), *lab, folder));
    exercise.node = text_of(section.need("node", "bf3"));
  }
  for (Value& item : items_of(value["checks"], "{require: drops <= 0, hint: Slow down sooner.}")) {
    Section check(item, {"require", "hint"});
    const Value& bound = check.need("require", "drops <= 0");
    if (text_of(bound).find("baseline") != std::string::npos)
      refuse(bound, "an exercise has no baseline", "Compare with a number.");
    exercise.checks.push_back(
        {{bound.text, bound.position}, text_or(check, "hint", exercise.hint)});
  }
  return exercise;
}

void read_course_file(const fs::path& file, Course& course) {
  Value root = parse_yaml(read_pasted_file(file, {file.string()}), {file.string(), 1});
  Section section(root, {"title", "rename", "leave_out", "exercises", "slides"});
  course.title = text_or(section, "title", course.title);
  if (const Value* const slides = section.find("slides"))
    course.slides = inner_path(text_of(*slides), *slides);
  for (const Value& entry : entries_of(root["rename"]))
    course.renamings.push_back(
        {existing_path(entry.key, entry, course.folder), inner_path(text_of(entry), entry)});
  if (Value* const left_out = section.find("leave_out")) {
    // A mistyped name would hand out what was to be kept back.
    for (const Value* const item : one_or_each(*left_out)) {
      const bool is_pattern =
          text_of(*item).find_first_of("*?[") != std::string::npos || item->text.ends_with('/');
      course.left_out.push_back(is_pattern ? inner_path(item->text, *item)
                                           : existing_path(item->text, *item, course.folder));
    }
  }
  for (Value& item : items_of(root["exercises"], "{name: mark, run: ./check.sh}")) {
    const Exercise& added = course.exercises.emplace_back(read_exercise(item, course.folder));
    if (std::ranges::count(course.exercises, added.name, &Exercise::name) > 1)
      refuse(item, fmt::format("two exercises are called '{}'", added.name), "Rename one.");
  }
}

}  // namespace

Course read_course(const fs::path& folder) {
  if (!fs::is_directory(folder))
    throw InputError({folder.string()}, "there is no such folder",
                     "Name the folder that holds the course's solutions.");
  Course course;
  course.folder = folder;
  course.title = fs::canonical(folder).filename();
  course.slides = "slides.md";
  if (fs::exists(folder / kCourseFile)) read_course_file(folder / kCourseFile, course);
  return course;
}

}  // namespace rocelab
