// Which of the programs that rocelab can use are on this machine.
#pragma once

#include <string>

namespace rocelab {

std::string doctor_report(bool as_json);

}  // namespace rocelab
