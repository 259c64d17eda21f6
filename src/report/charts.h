// The parts of charts that the report of a run and that of a comparison both have.
#pragma once

#include <string>

#include "report/findings_json.h"

namespace rocelab {

// Lines for page/timeline.js. The first leaves out the empty buckets at each end.
Json trimmed_line(const std::string& name, const TimeGrid& grid, const Samples& samples);
Json whole_line(const std::string& name, const TimeGrid& grid, const Samples& samples);

// Views of such lines: of the bytes in each bucket, of nanoseconds, and of the most bytes queued.
Json rate_view(const std::string& name, Json lines);
Json rtt_view(const std::string& name, Json lines);
Json depth_view(const std::string& name, Json lines, Bytes deepest);

Json time_chart(std::string_view title, Json view);

// Points for page/plots.js, one for each group of finished flows that are alike in size.
Json slowdown_by_size(const Results& results, const std::vector<size_t>& percents);
Json slowdown_plot(const std::string& title, Json series);

// The block of a run's own series.
Json run_timeline(const Topology& topology, const Results& results);

}  // namespace rocelab
