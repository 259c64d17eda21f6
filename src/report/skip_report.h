// What a run says of the packets that it skipped. docs/skipping.md describes it.
#pragma once

#include "report/findings_json.h"
#include "results/skip_error.h"

namespace rocelab {

// The keys that go into the summary's `run`.
Json skip_json(const Scenario& scenario, const Results& results);
// The approximated stretches, as page/timeline.js describes.
Json skipped_stretches_json(const Results& results);
// Only `skip: steady` has any, so that `exact` and `none` agree in their findings.
void add_skip_findings(const Scenario& scenario, Results& results);
// For --fault-cost, with the sum of its two runs' errors.
Finding approximate_cost_finding(const SkipError& error);

// "an error of up to 0.3% in time and 2.1% in completion times".
std::string skip_error_in_words(const SkipError& error);
// A sentence for the headline. Empty if the results are exact.
std::string approximation_in_words(const Results& results);
// ", 93% of them skipped", to follow a count of packet-hops. Empty if none was.
std::string skipped_hops_in_words(const Results& results);

}  // namespace rocelab
