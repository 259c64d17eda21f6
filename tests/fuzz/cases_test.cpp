// The fuzzers' seeds, and everything that once made one fail.
#include "course/file_tree.h"
#include "fuzz/targets.h"
#include "support/trial.h"

namespace rocelab {
namespace {

// A case is named "bad-..." if it must be refused.
TEST(FuzzCases, EachIsReadOrRefusedAsItsNameSays) {
  for (const FuzzTarget& target : fuzz_targets()) {
    const FileTree cases = read_tree(source_path("tests/fuzz/cases/" + std::string(target.name)));
    EXPECT_FALSE(cases.empty()) << target.name;
    for (const auto& [name, file] : cases)
      EXPECT_EQ(target.feed(file.bytes), !name.starts_with("bad-")) << target.name << "/" << name;
  }
}

}  // namespace
}  // namespace rocelab
