// Which of some settings won, and by how much, for compare and sweep.
#pragma once

#include "evaluate/study.h"
#include "report/metric_labels.h"

namespace rocelab {

struct Contender {
  std::string label;
  Runs runs;  // All contenders have the same seeds.
};
using Contenders = std::vector<Contender>;

class Ranking {
 public:
  // A setting cannot win if a run of it has an error or lacks the figure, if it leaves a job
  // unfinished or more flows than another, or if it has a standing queue where another has none.
  Ranking(const Contenders& all, std::string metric);

  // Empty if no direction is better, the metric is a time of steps that differ in their tokens,
  // none can win, the best is within the noise of the next, or skipping may have put it first.
  std::optional<size_t> winner() const;
  // Empty for one that can win. It follows the setting's name: "left 3 flows unfinished".
  const std::string& why_out(size_t contender) const { return why_out_[contender]; }
  // Gives the study its answer and its `winner`. `metrics` are those that a winner may lose on.
  void tell(const std::vector<std::string>& metrics, Study& study) const;

 private:
  void exclude();
  std::string headline() const;
  std::string price(const std::vector<std::string>& metrics) const;
  std::string exclusions() const;

  const Contenders& all_;
  std::string metric_;
  Better better_;
  std::vector<std::string> why_out_;
  std::vector<size_t> order_;  // Of those that can win, the best first.
};

// The first that the user asked for; or else step time, a collective's bandwidth, p99 slowdown, or
// goodput. A job's time gives way to its tokens a second if its steps differ in their tokens. Then
// that leads `shown`, and the study, which must have its runs, says why.
std::string deciding_metric(const StudyOptions& options, const Contenders& all,
                            std::vector<std::string>& shown, Study& study);
// The job's tokens a second, if the metric is a time of steps that differ in their tokens.
std::optional<std::string> rate_in_place_of(const std::string& metric, const Contenders& all);
// "lower is better", or nothing.
std::string direction_text(const std::string& metric);
// Its key and that.
std::string plot_subtitle(const std::string& metric);
// Its label in a sentence: "p99 slowdown (slowdown.p99)".
std::string metric_in_words(const std::string& metric);

}  // namespace rocelab
