// For tests of a real lab's process, and of its shells.
#pragma once

#include <sched.h>

#include <fstream>

#include "support/command_fixture.h"

namespace rocelab {

class LabCommandTest : public Command {
 protected:
  LabCommandTest() {
    setenv("ROCELAB_LABS", path_of("labs").c_str(), 1);
    unsetenv("ROCELAB_LAB");
  }
  ~LabCommandTest() override {
    sh(R"(for lab in labs/*; do rocelab lab down --name "${lab#*/}"; done)");
  }

  // Standard output and then errors, of a line for bash.
  std::string on(const std::string& node, const std::string& line, int status = 0) const {
    write("line.sh", line);
    const ProcessResult result = sh("timeout 100 rocelab lab exec " + node + " -- bash line.sh");
    EXPECT_EQ(result.status, status) << line << "\n" << result.output << result.errors;
    return result.output + result.errors;
  }

  void up(const std::string& yaml = "topology: {star: {hosts: 3}}") const {
    write("s.yaml", yaml);
    const ProcessResult result = sh("rocelab lab up s.yaml");
    ASSERT_EQ(result.status, 0) << result.errors;
  }

  const bool is_alone_ = leave_the_network();

 private:
  // Were one of our commands missing, the real one would find no network. Not every machine allows
  // it.
  static bool leave_the_network() {
    const std::string user = std::to_string(geteuid());
    const std::string group = std::to_string(getegid());
    if (unshare(CLONE_NEWNET) == 0) return true;
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) return false;
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << user + " " + user + " 1";
    std::ofstream("/proc/self/gid_map") << group + " " + group + " 1";
    return true;
  }
};

}  // namespace rocelab
