// What every command's JSON has in common.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "report/summary.h"
#include "run/results.h"

namespace rocelab {

using Json = nlohmann::ordered_json;

inline Json findings_json(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    list.push_back({{"code", finding.code},
                    {"severity", name_of(finding.severity)},
                    {"where", finding.where},
                    {"message", finding.full_message()}});
    if (!finding.command.empty()) list.back()["command"] = finding.command;
  }
  return list;
}

// Paths and counter names are the user's bytes, and need not be UTF-8.
inline std::string json_text(const Json& document) {
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace rocelab
