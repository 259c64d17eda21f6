#include "support/lab_rig.h"

#include <thread>

#include "core/text.h"

namespace rocelab {

LabRig::LabRig(const std::string& yaml)
    : lab_("test", read_scenario({"s.yaml", yaml}, {{}, {}, {}, {}, false}), SavedConfigs(path()),
           false) {}

LabRig::Job& LabRig::start(const std::string& node, const std::string& line,
                           const std::string& input) {
  Request request{node, {}, input, path()};
  for (const std::string_view word : split(line, " ")) request.words.emplace_back(word);
  if (request.words[0] == "lab") {
    request.words[1] = "lab " + request.words[1];
    request.words.erase(request.words.begin());
  }
  Job& job = jobs_.emplace_back();
  job.session.emplace(lab_, std::move(request)).start();
  serve();
  return job;
}

void LabRig::serve() {
  for (bool any = true; std::exchange(any, false);) {
    for (Job& job : jobs_) {
      if (!job.session) continue;
      any |= job.session->resume_if_due();
      while (const std::optional<Message> message = take_message(job.session->outbox())) {
        any = true;
        if (message->kind == Message::Kind::kExit) job.status = std::stoi(message->body);
        if (message->kind == Message::Kind::kOutput) job.output += message->body;
        if (message->kind == Message::Kind::kAnswer) job.answer = message->body;
        if (message->kind == Message::Kind::kErrors) job.errors += message->body;
      }
      if (job.status) job.session.reset();
    }
  }
}

// Compiling takes time on the wall's clock.
LabRig::Job& LabRig::load(const std::string& node, const std::string& line) {
  Job& job = start(node, line);
  while (!job.status && job.output.find("PCC host status") == std::string::npos) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    serve();
  }
  return job;
}

std::string LabRig::call(Job& job, const std::string& line, int expected) {
  job.answer.clear();
  job.session->call(line);
  serve();
  EXPECT_EQ(job.answer.at(0), expected) << line << "\n" << job.errors;
  return job.answer.substr(1);
}

void LabRig::pass(Duration time) {
  for (const Time end = lab_.now() + time; lab_.now() < end;) {
    Time limit = end;
    for (const Job& job : jobs_) {
      if (job.session) limit = std::min(limit, job.session->wait().simulated);
    }
    while (lab_.simulation().step(limit)) {
    }
    lab_.taps().encode_before(lab_.now());
    serve();
  }
}

LabRig::Job& LabRig::finish(Job& job) {
  const Time start = lab_.now();
  while (!job.status && lab_.now() - start < 10_s) pass(100_us + (lab_.now() - start) / 8);
  EXPECT_TRUE(job.status) << job.output << job.errors;
  return job;
}

void LabRig::kill(Job& job) {
  job.session.reset();
  serve();
}

std::string LabRig::ok(const std::string& node, const std::string& line) {
  const Job& job = run(node, line);
  EXPECT_EQ(job.status, 0) << node << ": " << line << "\n" << job.errors;
  return job.output;
}

void LabRig::configure(const std::string& node, const std::vector<std::string>& settings) {
  for (const std::string& setting : settings)
    ok(node, setting.starts_with("unset") ? "nv " + setting : "nv set " + setting);
  ok(node, "nv config apply -y");
}

LabRig::Job& LabRig::perftest(const std::string& client, const std::string& server,
                              const std::string& line) {
  const std::string both = fmt::format("{} --report_gbits -p {}", line, ++port_);
  start(server, both);
  return start(client, both + " " + server);
}

int64_t LabRig::shown(const std::string& node, const std::string& words) {
  return counter(node, fmt::format("nv show {} -o json", words),
                 words.substr(words.rfind(' ') + 1) + '"');
}

int64_t LabRig::counter(const std::string& node, const std::string& line, const std::string& name) {
  const std::string output = ok(node, line);
  const size_t at = output.find(name);
  EXPECT_NE(at, std::string::npos) << name << " is not in\n" << output;
  return at == std::string::npos
             ? -1
             : std::stoll(output.substr(output.find_first_of("0123456789", at + name.size())));
}

std::vector<double> last_row(const std::string& output) {
  std::vector<double> figures;
  for (const std::string_view line : lines_of(output)) {
    const std::vector<std::string_view> words = split(line, " \t");
    if (words.size() < 4 || !plain_number(words[0])) continue;
    figures.clear();
    for (const std::string_view word : words) figures.push_back(plain_number(word).value_or(-1));
  }
  figures.resize(9);
  return figures;
}

}  // namespace rocelab
