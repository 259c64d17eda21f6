#include "formats/ns3/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.h"
#include "formats/section.h"
#include "formats/words.h"

namespace rocelab {
namespace {

constexpr int kCountedPairs = -1;

struct Key {
  std::string_view name;
  std::string_view fallback = {};
  int words = 1;
};

constexpr auto kKeys = std::to_array<Key>({
    {"TOPOLOGY_FILE"},
    {"FLOW_FILE"},
    {"FCT_OUTPUT_FILE", "fct.txt"},
    {"PFC_OUTPUT_FILE", "pfc.txt"},
    {"QLEN_MON_FILE"},
    {"QLEN_MON_START", "2000000000"},
    {"QLEN_MON_END", "2100000000"},
    {"SIMULATOR_STOP_TIME", "3.01"},
    {"PACKET_PAYLOAD_SIZE", "1000"},
    {"CC_MODE", "1"},
    {"ALPHA_RESUME_INTERVAL", "55"},
    {"RATE_DECREASE_INTERVAL", "4"},
    {"RP_TIMER"},
    {"CLAMP_TARGET_RATE", "0"},
    {"FAST_RECOVERY_TIMES", "5"},
    {"EWMA_GAIN", "0"},
    {"RATE_AI"},
    {"RATE_HAI"},
    {"DCTCP_RATE_AI", "1000Mb/s"},
    {"MIN_RATE", "100Mb/s"},
    {"FAST_REACT", "1"},
    {"U_TARGET", "0.95"},
    {"MI_THRESH", "5"},
    {"INT_MULTI", "1"},
    {"MULTI_RATE", "1"},
    {"SAMPLE_FEEDBACK", "0"},
    {"PINT_LOG_BASE", "1.05"},
    {"PINT_PROB", "1"},
    {"HAS_WIN", "1"},
    {"VAR_WIN", "0"},
    {"GLOBAL_T", "1"},
    {"RATE_BOUND", "1"},
    {"ACK_HIGH_PRIO", "0"},
    {"L2_ACK_INTERVAL", "0"},
    {"L2_CHUNK_SIZE", "0"},
    {"L2_BACK_TO_ZERO", "0"},
    {"ERROR_RATE_PER_LINK", "0"},
    {"LINK_DOWN", "", 3},
    {"ENABLE_QCN", "1"},
    {"KMIN_MAP", "", kCountedPairs},
    {"KMAX_MAP", "", kCountedPairs},
    {"PMAX_MAP", "", kCountedPairs},
    {"BUFFER_SIZE", "16"},
    {"PAUSE_TIME", "5"},
    {"ENABLE_TRACE", "1"},
    {"TRACE_FILE"},
    {"TRACE_OUTPUT_FILE"},
    // These have no effect in ns-3 either.
    {"USE_DYNAMIC_PFC_THRESHOLD"},
    {"DATA_RATE"},
    {"LINK_DELAY"},
});

// ns-3 skips any word that it does not know. A slip of the finger is refused here; anything else
// may be a fork's key, and gets a remark.
void pass_over(const Value& word, Inputs& inputs) {
  constexpr size_t kSlip = 2;
  const std::string upper = upper_case(word.text.substr(0, 64));
  if (std::ranges::any_of(kKeys,
                          [&](Key key) { return edit_distance(upper, key.name) <= kSlip; })) {
    refuse(word, fmt::format("ns-3 has no key '{}'", word.text),
           suggest(word.text, names_of(kKeys)));
  }
  inputs.remark(word.position, fmt::format("'{}' is not a key of the HPCC simulator, and is "
                                           "ignored, as it is there.",
                                           word.text));
}

}  // namespace

Ns3Keys::Ns3Keys(const TextFile& file, Inputs& inputs) : start_{file.path, 1} {
  for (const Key& key : kKeys) {
    std::vector<Value>& values = values_[std::string(key.name)];
    if (key.fallback.empty()) continue;
    values.push_back(Value::of(std::string(key.fallback), start_));
    values.back().key = key.name;
  }
  read(file, inputs);
}

void Ns3Keys::read(const TextFile& file, Inputs& inputs) {
  for (Words words(file); !words.at_end();) {
    const bool begins_line = words.at_line_start();
    const Value word = words.take("key");
    const auto* const key = std::ranges::find(kKeys, word.text, &Key::name);
    if (key == kKeys.end()) {
      if (begins_line) pass_over(word, inputs);
      continue;
    }
    const auto take = [&] {
      if (words.at_end() || is_key(words.peek())) {
        refuse(word, fmt::format("{} lacks a value", key->name), "Add it, or remove the key.");
      }
      return words.take(key->name);
    };
    const int64_t count =
        key->words == kCountedPairs ? 2 * integer_of(take(), 0, 1000) : key->words;
    std::vector<Value>& values = values_[word.text];
    values.clear();
    for (int64_t i = 0; i < count; ++i) values.push_back(take());
  }
}

bool Ns3Keys::is_key(std::string_view word) {
  return std::ranges::count(kKeys, word, &Key::name) > 0;
}

const Value& Ns3Keys::operator[](const std::string& key) const {
  if (!has(key)) {
    throw InputError(start_, fmt::format("the config lacks {}", key),
                     "Add it: ns-3 has no usable default for it.");
  }
  return all(key).front();
}

}  // namespace rocelab
