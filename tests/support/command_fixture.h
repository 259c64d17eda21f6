// For tests of the program itself.
#pragma once

#include <nlohmann/json.hpp>

#include "core/process.h"
#include "support/trial.h"

namespace rocelab {

using Json = nlohmann::json;

class Command : public testing::Test, public Files {
 protected:
  // Runs a shell line in the test's folder, with the program on the path and $SRC the source tree.
  ProcessResult sh(const std::string& line) const {
    return run_process({"sh", "-c", R"(cd "$1" && PATH="$2:$PATH" && SRC="$3" && )" + line, "sh",
                        path(), std::filesystem::path(ROCELAB_PROGRAM).parent_path(),
                        ROCELAB_SOURCE})
        .value_or(ProcessResult());
  }

  Json json_of(const std::string& arguments, int status = 0) const {
    const ProcessResult result = sh("rocelab " + arguments + " --json");
    EXPECT_EQ(result.status, status) << arguments << result.errors;
    return Json::parse(result.output);
  }
  Json summary_of(const std::string& arguments, int status = 0) const {
    return json_of("run " + arguments, status);
  }
  Json audit_of(const std::string& arguments, int status = 0) const {
    return json_of("audit " + arguments, status);
  }

  static std::vector<std::string> codes_in(const Json& document) {
    std::vector<std::string> codes;
    for (const Json& finding : document["findings"]) codes.push_back(finding["code"]);
    return codes;
  }

  static constexpr const char* kIncast = R"("$SRC/examples/incast.yaml" )";
};

}  // namespace rocelab
