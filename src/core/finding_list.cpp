#include "core/finding_list.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"

namespace rocelab {
namespace {

constexpr int64_t kMostOfOneCode = 8;

}  // namespace

void FindingList::add(Finding finding) {
  Tally& tally = tallies_[{finding.code, finding.severity}];
  if (++tally.count > kMostOfOneCode) return;
  tally.last_kept = findings_.size();
  findings_.push_back(std::move(finding));
}

std::vector<Finding> FindingList::take() {
  for (const auto& [code, tally] : tallies_) {
    if (tally.count <= kMostOfOneCode) continue;
    std::string& message = findings_[tally.last_kept].message;
    message = fmt::format("(Not listed: {} of this kind.) {}",
                          count_of(tally.count - kMostOfOneCode, "more finding"), message);
  }
  tallies_.clear();
  std::ranges::stable_sort(findings_, {}, &Finding::severity);
  return std::move(findings_);
}

std::string some_of(const std::vector<std::string>& names, size_t most_listed) {
  if (names.size() <= 1) return names.empty() ? "" : names[0];
  const size_t listed = names.size() <= most_listed + 1 ? names.size() - 1 : most_listed;
  const auto rest = static_cast<int64_t>(names.size() - listed);
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - rest, ", "),
                     rest == 1 ? names.back() : count_of(rest, "other"));
}

}  // namespace rocelab
