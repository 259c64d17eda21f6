#include "lab/card/flow_calls.h"

#include <doca_flow.h>

#include "core/text.h"

namespace rocelab {
namespace {

using flow::Target;

flow::Side side_numbered(uint64_t id, ESwitch& eswitch) {
  for (const flow::Side side : {flow::Side::kWire, flow::Side::kFunction}) {
    if (eswitch.id_of(side) == id) return side;
  }
  throw DocaError(DOCA_ERROR_INVALID_VALUE,
                  fmt::format("A forward names port {}, which has not been started.", id));
}

Target target_in(std::string_view text, ESwitch& eswitch) {
  const std::vector<std::string_view> words = split(text, ":,");
  const std::string_view kind = words.empty() ? "none" : words[0];
  std::vector<uint64_t> numbers;
  for (size_t at = 1; at < words.size(); ++at) numbers.push_back(LibraryCall::number_in(words[at]));
  if (kind == "none") return {};
  if (kind == "drop") return {Target::Kind::kDrop};
  if (kind == "changeable") return {Target::Kind::kChangeable};
  if (numbers.empty()) throw DocaError(DOCA_ERROR_INVALID_VALUE, "An RSS forward needs a queue.");
  if (kind == "port") return {Target::Kind::kPort, side_numbered(numbers[0], eswitch)};
  if (kind == "pipe") {
    if (numbers[0] == 0) return {};
    return {.kind = Target::Kind::kPipe, .pipe = &eswitch.pipeline().pipe(numbers[0])};
  }
  Target queues{Target::Kind::kQueues};
  for (const uint64_t queue : numbers) queues.queues.push_back(static_cast<uint16_t>(queue));
  return queues;
}

flow::Term term_of(flow::Field field, std::string_view text) {
  const size_t slash = text.find('/');
  const std::string_view value = text.substr(0, slash);
  const uint64_t mask = slash == std::string_view::npos
                            ? ~uint64_t{0}
                            : LibraryCall::number_in(text.substr(slash + 1));
  return {field, mask, value == "*" ? 0 : LibraryCall::number_in(value) & mask, value == "*"};
}

std::vector<flow::Term> terms_in(const LibraryCall& call, const std::string& prefix) {
  std::vector<flow::Term> terms;
  for (uint8_t field = 0; field < flow::kFieldCount; ++field) {
    if (const auto text = call.find(fmt::format("{}.{}", prefix, flow::kFields[field].name)))
      terms.push_back(term_of(flow::Field(field), *text));
  }
  return terms;
}

flow::Values values_in(const LibraryCall& call, const std::string& prefix) {
  flow::Values values{};
  for (const flow::Term& term : terms_in(call, prefix)) values[term.field] = term.value;
  return values;
}

flow::Choice choice_in(const LibraryCall& call) {
  if (call.number("type") == DOCA_FLOW_PIPE_BASIC) return flow::Choice::kMatch;
  switch (call.number("type") == DOCA_FLOW_PIPE_HASH ? call.number("algorithm") : 0) {
    case DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_HASH:
      return flow::Choice::kHash;
    case DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_RANDOM:
      return flow::Choice::kRandom;
    case DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_ROUND_ROBIN:
      return flow::Choice::kRoundRobin;
    case DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_FLOODING:
      return flow::Choice::kFlooding;
    default:
      throw DocaError(DOCA_ERROR_NOT_SUPPORTED,
                      "Only basic pipes, and hash pipes with one algorithm, are modelled.");
  }
}

}  // namespace

flow::Pipe pipe_in(const LibraryCall& call, ESwitch& eswitch) {
  constexpr uint64_t kMostActions = 32;
  flow::Pipe pipe;
  pipe.name = call.text("name");
  const uint64_t miss = call.number("miss_type");
  if (miss != DOCA_FLOW_FWD_NONE && miss != DOCA_FLOW_FWD_PIPE && miss != DOCA_FLOW_FWD_HASH_PIPE &&
      miss != DOCA_FLOW_FWD_DROP) {
    throw DocaError(DOCA_ERROR_INVALID_VALUE,
                    fmt::format("Pipe {}: invalid fwd_miss type {}. A miss can only drop, or go to "
                                "another pipe.",
                                pipe.name, miss));
  }
  pipe.choice = choice_in(call);
  pipe.is_root = call.number("root") != 0;
  pipe.capacity = call.number("size");
  pipe.match = terms_in(call, "match");
  for (uint64_t action = 0; action < std::min(call.number("actions"), kMostActions); ++action)
    pipe.actions.push_back(terms_in(call, fmt::format("action{}", action)));
  pipe.counts = call.number("counts") != 0;
  pipe.mirror = term_of(flow::kMeta, call.text("mirror"));
  pipe.hit = target_in(call.text("hit"), eswitch);
  pipe.miss = target_in(call.text("miss"), eswitch);
  return pipe;
}

flow::EntryRequest entry_in(const LibraryCall& call, ESwitch& eswitch) {
  flow::EntryRequest request{.match = values_in(call, "match"),
                             .action = call.number("action"),
                             .writes = values_in(call, "write"),
                             .mirror = call.number("mirror")};
  if (call.find("index")) request.index = call.number("index");
  if (call.text("hit") != "none") request.target = target_in(call.text("hit"), eswitch);
  return request;
}

flow::Mirror mirror_in(const LibraryCall& call, ESwitch& eswitch) {
  flow::Mirror mirror;
  for (const auto& pair : call.pairs()) {
    if (pair.first == "target") mirror.targets.push_back(target_in(pair.second, eswitch));
  }
  mirror.has_forward = call.number("fwd_type") != DOCA_FLOW_FWD_NONE;
  return mirror;
}

}  // namespace rocelab
