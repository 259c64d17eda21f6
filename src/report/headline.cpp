#include "report/headline.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/text.h"
#include "core/unit_text.h"
#include "report/collective_table.h"
#include "report/job_words.h"
#include "report/skip_report.h"
#include "run/diagnose_outages.h"

namespace rocelab {
namespace {

using Clauses = std::vector<std::string>;

constexpr auto kLimitsInWords = std::to_array<std::string_view>(
    {"the line rate", "the round trip", "the controller", "the window", "the send depth", "PFC",
     "sharing a NIC", "queueing", "recovery from loss", "waiting for other ranks",
     "the cap of a virtual function"});
static_assert(kLimitsInWords.size() == kLimitNames.size());

// "a", "a and b", or "a, b, and c".
std::string clauses_joined(Clauses clauses, std::string_view last_joint = " and ") {
  if (clauses.size() < 2) return clauses.empty() ? "" : clauses[0];
  const std::string last = std::move(clauses.back());
  clauses.pop_back();
  return fmt::format("{}{}{}", fmt::join(clauses, ", "), clauses.size() > 1 ? ", and " : last_joint,
                     last);
}

// No clause begins with a user's name, whose case must stay.
std::string sentence_of(const std::string& clause) {
  return clause.empty() ? "" : upper_case(clause.substr(0, 1)) + clause.substr(1) + ".";
}

std::string count_with_verb(int64_t count, std::string_view noun) {
  return count_of(count, noun) + (count == 1 ? " was" : " were");
}

// What became of the flows.
struct Fates {
  explicit Fates(const Results& results) {
    for (const FlowResult& flow : results.flows) {
      if (flow.started() && flow.carries_data()) {
        ++limits.at(static_cast<size_t>(flow.outcome.limited_by));
        ++started;
      }
      if (flow.outcome.state == SenderOutcome::State::kRetriesExhausted) {
        ++gave_up;
      } else if (flow.spec.is_lasting) {
        continue;  // Its job says what became of it.
      } else if (flow.finished()) {
        ++finished;
      } else if (flow.started() && results.ending == Ending::kStalled) {
        ++stalled;
      } else if (flow.is_sized() || !flow.started()) {
        ++cut_short;
      } else {
        ++(flow.delivered.is_zero() ? starved : endless);
      }
    }
  }
  int64_t failed() const { return gave_up + stalled + cut_short + starved; }

  int64_t started = 0;
  int64_t finished = 0;
  int64_t endless = 0;  // They have no size, and delivered something.
  int64_t starved = 0;  // They have no size, and delivered nothing.
  int64_t gave_up = 0;
  int64_t stalled = 0;
  int64_t cut_short = 0;
  std::array<int64_t, kLimitNames.size()> limits{};
};

class Narrator {
 public:
  Narrator(const Scenario& scenario, const Results& results)
      : scenario_(scenario),
        topology_(scenario.topology),
        results_(results),
        totals_(results.totals),
        fates_(results) {}

  Headline headline() const {
    constexpr size_t kMostInFirst = 2;
    if (!results_.jobs.empty() && !ended_early()) return headline_of_jobs();
    const bool went_well = !ended_early() && fates_.failed() == 0 && !is_collective_left();
    Clauses first = troubles();
    const auto later = first.begin() + static_cast<ptrdiff_t>(std::min(
                                           first.size(), went_well ? kMostInFirst : size_t{0}));
    Clauses second(later, first.end());
    first.erase(later, first.end());
    const bool is_troubled = !went_well || !first.empty();
    std::string outcome = ended_early() ? early_end() : went_well ? success() : failure();
    if (!first.empty()) outcome += ", but " + clauses_joined(first);
    if (results_.ending != Ending::kControllerFault) add_reasons(second);

    return {severity(is_troubled), sentence_of(outcome),
            sentence_of(clauses_joined(second, ", and "))};
  }

 private:
  Severity severity(bool is_troubled) const {
    Severity worst = is_troubled ? Severity::kWarning : Severity::kInfo;
    for (const Finding& each : results_.findings) worst = std::min(worst, each.severity);
    return worst;
  }

  // The step comes first, then what it lost, and then whatever else went wrong.
  Headline headline_of_jobs() const {
    const JobResult& job = leading_job(results_);
    Clauses others = troubles();
    if (job.is_stalled) std::erase(others, "there is an error, job-stalled");
    if (fates_.failed() > 0) others.insert(others.begin(), failure());
    Clauses sentences;
    for (const std::string& clause : job_reasons(scenario_, job))
      sentences.push_back(sentence_of(clause));
    if (!others.empty()) sentences.push_back(sentence_of(clauses_joined(others)));
    if (results_.jobs.size() > 1)
      sentences.push_back(fmt::format("It is one of {} jobs.", results_.jobs.size()));
    return {severity(!job.is_finished || !others.empty()),
            sentence_of(job_outcome(scenario_, results_, job)),
            fmt::format("{}", fmt::join(sentences, " "))};
  }

  const Finding* finding(std::string_view code) const {
    const auto found = std::ranges::find(results_.findings, code, &Finding::code);
    return found == results_.findings.end() ? nullptr : &*found;
  }
  bool ended_early() const {
    return results_.ending == Ending::kControllerFault || results_.ending == Ending::kInterrupted;
  }
  std::string length() const { return rounded(results_.end - results_.start); }
  std::string end() const { return rounded(results_.end.since_zero()); }
  std::string of_all_flows(int64_t count) const {
    return fmt::format("{} of {}", fmt::group_digits(count),
                       count_of(std::ssize(results_.flows), "flow"));
  }

  // Empty if there was none.
  std::string controller_fault() const {
    for (const auto& [code, verb] : {std::pair("controller-crash", "crashed"),
                                     {"controller-hang", "hung"},
                                     {"context-overflow", "wrote past its context"}}) {
      if (const Finding* const fault = finding(code)) {
        return fmt::format("the controller {}{}", verb,
                           fault->where == "controller" ? "" : " on " + fault->where);
      }
    }
    return results_.ending == Ending::kControllerFault ? "the controller failed" : "";
  }

  std::string early_end() const {
    const std::string cause = results_.ending == Ending::kInterrupted
                                  ? "the run was interrupted"
                                  : controller_fault() + ", which ended the run";
    if (fates_.started == 0 && results_.jobs.empty()) return cause + " before any flow had started";
    if (fates_.finished + fates_.cut_short == 0) return fmt::format("{} at {}", cause, end());
    return fmt::format("{} at {}, with {} finished", cause, end(), of_all_flows(fates_.finished));
  }

  static std::string name_of_job(const Collective& job) {
    return fmt::format("{} of {} over {}", job.op_name(), rounded(job.size),
                       count_of(std::ssize(job.hosts), "rank"));
  }

  // Empty unless there are some, and all finished.
  std::string collectives() const {
    const std::vector<CollectiveResult>& all = results_.collectives;
    if (all.empty() || !std::ranges::min(all, {}, &CollectiveResult::time).time) return "";
    const CollectiveResult longest = std::ranges::max(all, {}, &CollectiveResult::time);
    const std::string took =
        fmt::format("took {}{}, at a bus bandwidth of {:.2f} GB/s", rounded(*longest.time),
                    longest.job->iterations > 1 ? " an iteration" : "",
                    gigabytes_a_second(longest.bus_bandwidth()));
    if (all.size() == 1) return fmt::format("the {} {}", name_of_job(*longest.job), took);
    return fmt::format("the longest of {}, the {}, {}", count_of(std::ssize(all), "collective"),
                       name_of_job(*longest.job), took);
  }

  // Then no flow need have failed, or have been cut short.
  bool is_collective_left() const {
    const auto is_nccls = [](const CollectiveResult& one) { return one.choice && !one.time; };
    if (std::ranges::any_of(results_.collectives, is_nccls)) return true;
    return fates_.finished == std::ssize(results_.flows) &&
           std::ranges::any_of(results_.collectives, &CollectiveResult::has_plans);
  }

  std::string success() const {
    if (std::string jobs = collectives(); !jobs.empty()) return jobs;
    if (results_.flows.size() == 0) {
      if (!results_.background) return "no flow ran";
      return fmt::format("only background traffic ran: {} of {} arrived",
                         rounded(results_.background->delivered),
                         rounded(results_.background->sent));
    }
    const bool is_alone = results_.flows.size() == 1;
    const std::string rate =
        fmt::format(", at {}{}", rounded(totals_.goodput), is_alone ? "" : " in all");
    if (fates_.endless == 0) {
      return fmt::format("{} finished in {}{}",
                         is_alone ? "the flow" : "all " + count_of(fates_.finished, "flow"),
                         length(), rate);
    }
    if (fates_.finished == 0)
      return fmt::format("{} ran for {}{}", count_of(fates_.endless, "flow"), length(), rate);
    return fmt::format("in {}, {} finished and {} without a size ran on{}", length(),
                       count_of(fates_.finished, "flow"), fmt::group_digits(fates_.endless), rate);
  }

  std::string failure() const {
    const std::array<std::pair<int64_t, std::string>, 4> fates{
        {{fates_.gave_up, "ran out of retries"},
         {fates_.stalled, "stalled for good"},
         {fates_.starved, "delivered nothing"},
         {fates_.cut_short, "had not finished when the run stopped at " + end()}}};
    Clauses clauses;
    for (const auto& [count, fate] : fates) {
      if (count == 0) continue;
      clauses.push_back(fmt::format(
          "{} {}", clauses.empty() ? of_all_flows(count) : fmt::to_string(fmt::group_digits(count)),
          fate));
    }
    const auto job =
        std::ranges::find(results_.collectives, std::optional<Duration>(), &CollectiveResult::time);
    if (job == results_.collectives.end()) return clauses_joined(clauses);
    if (clauses.empty() && job->choice) {
      clauses.push_back(results_.ending == Ending::kStopTime ? "the run stopped at " + end()
                                                             : "it stalled for good");
    }
    if (clauses.empty()) clauses.push_back("NVLink was still at work at " + end());
    return fmt::format("the {} did not finish: {}", name_of_job(*job->job),
                       clauses_joined(clauses));
  }

  // The findings have each cause. This says only where.
  std::string loss() const {
    std::map<std::string, int64_t> places;
    bool on_links = false;
    bool in_nodes = false;
    for (const PortResult& port : results_.ports) {
      const int64_t lost = port.events.lost_on_link.frames;
      if (lost > 0) places["on the link from " + topology_.place_name(port.end)] += lost;
      if (port.drops() > lost)
        places["in " + topology_.node(port.end.node).name] += port.drops() - lost;
      on_links |= lost > 0;
      in_nodes |= port.drops() > lost;
    }
    const std::string what = count_with_verb(totals_.drops, "frame") + " dropped";
    const auto& [worst, most] =
        *std::ranges::max_element(places, {}, [](const auto& place) { return place.second; });
    if (places.size() == 1) return fmt::format("{} {}", what, worst);
    if (2 * most > totals_.drops) return fmt::format("{} (most {})", what, worst);
    if (on_links && !in_nodes)
      return fmt::format("{} on links, from {}", what, count_of(std::ssize(places), "port"));
    return fmt::format("{} in {}", what, count_of(std::ssize(places), "place"));
  }

  // The gravest comes first.
  Clauses troubles() const {
    Clauses clauses;
    // A lab runs on after one.
    if (results_.ending != Ending::kControllerFault) clauses.push_back(controller_fault());
    if (!results_.deadlocks.empty()) {
      const Time since = std::ranges::min(results_.deadlocks, {}, &Deadlock::since).since;
      clauses.push_back("PFC deadlocked at " + rounded(since.since_zero()));
    }
    if (totals_.drops > 0) clauses.push_back(loss());
    if (const Finding* const queue = finding("standing-queue"))
      clauses.push_back("a standing queue built up at " + queue->where);
    if (const Finding* const pauses = finding("receiver-pauses"))
      clauses.push_back(fmt::format("the receiver at {} did not keep up", pauses->where));
    if (const Finding* const victim = finding("pfc-victim"))
      clauses.push_back(fmt::format("pauses from {} held up flows bound elsewhere", victim->where));
    if (finding("controller-idle") != nullptr) clauses.emplace_back("a controller never reacted");
    std::erase(clauses, "");
    if (clauses.empty() && fates_.failed() == 0 && !ended_early()) {
      const auto error = std::ranges::find(results_.findings, Severity::kError, &Finding::severity);
      if (error != results_.findings.end()) clauses.push_back("there is an error, " + error->code);
    }
    return clauses;
  }

  // Empty if no link failed during the run.
  std::string link_failure() const {
    std::vector<const Fault*> failures;
    for (const Fault& fault : scenario_.faults) {
      if (fault.takes_links_down() && fault.at < results_.end) failures.push_back(&fault);
    }
    if (failures.empty()) return "";
    if (failures.size() > 1)
      return fmt::format("{} took links down", count_of(std::ssize(failures), "fault"));
    return failure_in_words(topology_, *failures[0]);
  }

  // Whether every collective kept NVLink busy for nearly all of its time.
  bool is_bound_by_nvlink() const {
    const auto is_bound = [](const CollectiveResult& result) {
      const Collective& job = *result.job;
      const Bytes each_way = job.size - job.size / job.rails;
      const Bytes carried = job.op == Collective::Op::kAllReduce ? each_way * 2 : each_way;
      return result.time && time_to_send(carried, job.gpu.nvlink) > result.time->scaled(0.9);
    };
    return std::ssize(results_.collectives) == std::ssize(scenario_.traffic) &&
           !results_.collectives.empty() && std::ranges::all_of(results_.collectives, is_bound);
  }

  void add_reasons(Clauses& clauses) const {
    if (is_bound_by_nvlink()) {
      clauses.emplace_back("the main limit was NVLink");
      return;
    }
    if (fates_.started == 0) return;
    if (std::string failure = link_failure(); !failure.empty())
      clauses.push_back(std::move(failure));
    if (totals_.retransmitted_packets > 0)
      clauses.push_back(count_with_verb(totals_.retransmitted_packets, "packet") + " sent again");
    const auto most = std::ranges::max_element(fates_.limits);
    std::string_view limit = kLimitsInWords.at(static_cast<size_t>(most - fates_.limits.begin()));
    if (limit == "recovery from loss" && totals_.drops == 0) limit = "recovery, with nothing lost";
    // Rates that were too high to drain a queue were no limit worth the name.
    if (limit != "the controller" || finding("standing-queue") == nullptr) {
      clauses.push_back(fmt::format("the main limit{} was {}",
                                    *most == fates_.started ? "" : " on " + of_all_flows(*most),
                                    limit));
    }
    if (totals_.pause_frames > 0) {
      if (limit != "PFC")
        clauses.push_back(count_with_verb(totals_.pause_frames, "pause frame") + " sent");
    } else if (totals_.drops == 0) {
      clauses.emplace_back(finding("no-contention") != nullptr ? "nothing ever queued"
                                                               : "nothing was dropped or paused");
    }
  }

  const Scenario& scenario_;
  const Topology& topology_;
  const Results& results_;
  const Totals& totals_;
  Fates fates_;
};

}  // namespace

Headline headline_of(const Scenario& scenario, const Results& results) {
  Headline headline = Narrator(scenario, results).headline();
  headline.reason = std::string(trim(headline.reason + " " + approximation_in_words(results)));
  return headline;
}

}  // namespace rocelab
