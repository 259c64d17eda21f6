#include "formats/scenario/keys.h"

#include <algorithm>
#include <stdexcept>

#include "core/text.h"
#include "formats/scenario/job.h"
#include "formats/scenario/profile_keys.h"
#include "formats/scenario/training.h"
#include "routing/path_selector.h"
#include "scenario/collective.h"
#include "scenario/controller_choice.h"
#include "scenario/profiles.h"
#include "scenario/switch_models.h"
#include "transport/kinds.h"
#include "workload/applications.h"

namespace rocelab {
namespace {

using ScenarioKeys = std::vector<ScenarioKey>;
using enum ScenarioKey::Form;

ScenarioKeys joined(ScenarioKeys first, const ScenarioKeys& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<std::string> kind_names(const auto& kinds, const std::vector<std::string>& more = {}) {
  std::vector<std::string> names;
  names.reserve(kinds.size());
  for (const auto& kind : kinds) names.emplace_back(kind.get().name);
  names.insert(names.end(), more.begin(), more.end());
  return names;
}

ScenarioKeys topology_keys() {
  const ScenarioKeys cable{{"speed", kRate, "Of hosts' links, or of this one"},
                           {"delay", kTime, "One way. Switches size their headroom for it"},
                           {"cable", kText, "A length, instead of a delay. The default is 3m"}};
  const ScenarioKeys shapes{
      {"star", kSection, "Hosts on one switch", {{"hosts", kWhole, "How many"}}},
      {"direct", kSection, "h0 cabled to h1"},
      {"leaf_spine",
       kSection,
       "Two tiers",
       {{"leaves", kWhole, "How many"},
        {"spines", kWhole, "How many"},
        {"hosts_per_leaf", kWhole, "How many"}}},
      {"fat_tree", kSection, "Three tiers", {{"k", kWhole, "Ports on each switch; even"}}},
      {"rail",
       kSection,
       "A rail-optimised fabric",
       {{"servers", kWhole, "How many"},
        {"rails", kWhole, "NICs in each server"},
        {"spines", kWhole, "How many"},
        {"servers_per_leaf", kWhole, "How many"}}},
      {"loopback", kSection, "Cards with their two ports joined", {{"cards", kWhole, "How many"}}},
      {"file", kText, "DOT, NVIDIA Air, containerlab or ns-3"}};
  return joined(joined(shapes, cable),
                {{"uplink_speed", kRate, "Of links between switches"},
                 {"loss", kShare, "The chance that any link loses a frame"},
                 {"links", kList, "Links that differ from the rest",
                  joined({{"link", kTexts, "Two nodes, or a port"}}, cable)},
                 {"switches", kTexts, "Nodes of the file to take for switches"},
                 {"hosts", kTexts, "Nodes of the file to take for hosts"},
                 {"leave_out", kTexts, "Nodes of the file to ignore"}});
}

ScenarioKeys switch_keys() {
  return {
      {"asic", kChoice, "The switch chip", {}, names_of(asic_profiles())},
      {"model",
       kText,
       "The switch itself, which gives its chip and its ports' lanes",
       {},
       names_of(kSwitchModels)},
      {"asic_params", kSection, "Changes to the chip's profile", asic_parameter_keys()},
      {"config",
       kLoose,
       "NVUE, SONiC, EOS, NX-OS or Junos, as text",
       {{"file", kTexts, "Or in files"}}},
      {"ecn",
       kLoose,
       "false, or thresholds that override the config",
       {{"speed", kRate, "The ports that they are for"},
        {"min", kText, "Marking begins here. A size, or so many cells"},
        {"max", kText, "Above this, all are marked"},
        {"probability", kShare, "Of a mark, just below max"}}},
      {"pfc",
       kLoose,
       "false, true for priority 3, or thresholds that override the config",
       {{"alpha", kText, "A lossless group's share of the free pool: 1/128, 1/64 and so on to 64"},
        {"xoff", kText, "Headroom in use at which a pause is sent"},
        {"xon", kText, "Headroom in use at which it ends"}}},
      {"routing", kChoice, "How equal paths are shared", {}, {"ecmp", "adaptive"}}};
}

ScenarioKeys server_keys() {
  return {{"gpu", kChoice, "Gives NVLink's figures, and FLOP/s", {}, names_of(kGpuProfiles)},
          {"tflops", kText, "A GPU's peak TFLOP/s: dense, in 16 bits"},
          {"nvlink", kRate, "From one GPU to the others of its server"},
          {"nvlink_latency", kTime, "From one GPU to another"},
          {"back_end", kTexts, "The hosts' ports by which GPUs talk, or their leaves; or none"},
          {"gpus", kWhole, "In each server of a topology file. The default is one for each NIC"}};
}

ScenarioKeys controller_keys() {
  return {{"cc", kText, "A controller's name, or a folder of PCC code", {}, controller_names()},
          {"params", kTable, "The controller's parameters, by name"},
          {"pcc",
           kSection,
           "How a PCC program is built and set up",
           {{"doca", kText, "The release to build for, such as 2.9"},
            {"defines", kTexts, "Macros, as NAME or NAME=VALUE"},
            {"include", kTexts, "More folders of headers"},
            {"exclude", kTexts, "Files not to compile"},
            {"optimize", kFlag, "false helps a debugger"},
            {"sanitize", kFlag, "Build it with AddressSanitizer"},
            {"np", kText, "The folder of a notification-point program"},
            {"probe", kChoice, "The format of RTT probes", {}, {"ccmad", "ifa1", "ifa2"}},
            {"answered_by", kChoice, "What answers a probe", {}, {"auto", "hardware", "np"}},
            {"hop_limit", kWhole, "Of IFA probes"},
            {"slot", kText, "The slot that flows negotiate, or none"},
            {"port", kWhole, "The card's port that carries the flows"},
            {"context", kChoice, "What shares a context", {}, {"auto", "destination", "qp"}},
            {"parameter_writes",
             kChoice,
             "How parameters reach the program",
             {},
             {"bulk", "each-at-index", "each-at-zero"}},
            {"store_parameters", kFlag, "Store those that its callback accepts"},
            {"counters", kFlag, "false gives it null for its counters, as a card does at first"},
            {"races", kTexts, "Globals whose updates are lost when two calls overlap"},
            {"trace_formats", kTexts, "A printf format for each trace"}}}};
}

ScenarioKeys host_keys() {
  return joined(
      {{"nic", kChoice, "The NIC's profile", {}, names_of(nic_profiles())},
       {"nic_params", kSection, "Changes to that profile", nic_parameter_keys()},
       {"transport", kChoice, "What carries its flows", {}, kind_names(kTransports)},
       {"spray",
        kChoice,
        "Gives each packet its own path, and says how that is chosen",
        {},
        kind_names(kPathSelectors, {"none"})},
       {"tos", kWhole, "Of its data; 106 is DSCP 26"},
       {"ack_tos", kWhole, "Of its ACKs"},
       {"cnp_tos", kWhole, "Of its CNPs"},
       {"trust", kChoice, "Where the NIC gets its priority", {}, {"dscp", "pcp"}},
       {"priority", kText, "With trust: pcp; 0 to 7, or none"},
       {"dscp_priorities", kTable, "Priorities by DSCP"},
       {"pfc", kTexts, "The priorities that it pauses; false, or link"},
       {"vlan", kWhole, "Tags its link with this id"},
       {"mtu", kSize, "Of its Ethernet interface"},
       {"roce_mtu", kSize, "The payload of a packet"},
       {"message", kText, "The size of each RDMA WRITE, or flow"},
       {"vf_rates", kTable, "A rate cap for each virtual function, by its number"},
       {"device", kTexts, "In a lab, the RDMA device of each port"},
       {"address", kTexts, "In a lab, the addresses of each port"},
       {"ip_routes", kTexts, "In a lab, the host's routes, each as 'ip route add' takes it"},
       {"default_route", kFlag, "In a lab, false leaves out each port's default route"},
       {"cm_tos", kWhole, "In a lab, the default ToS of RDMA-CM"},
       {"card",
        kSection,
        "A BlueField in a lab",
        {{"doca", kText, "Its DOCA release"}, {"mlxconfig", kTable, "Its firmware settings"}}},
       {"guest",
        kSection,
        "With nic: soft-roce",
        {{"memory", kSize, "The guest's"},
         {"kvm", kFlag, "Use KVM, and not software emulation"},
         {"rxe", kFlag, "false leaves adding rxe0 to you"},
         {"programs", kTexts, "Programs and files to put in it"}}},
       {"tap", kTexts, "With nic: tap, the device of each port"}},
      controller_keys());
}

// Each key once. Where hosts and switches both have it, any form will do.
ScenarioKeys node_keys() {
  ScenarioKeys keys = host_keys();
  for (ScenarioKey& key : switch_keys()) {
    const auto shared = std::ranges::find(keys, key.name, &ScenarioKey::name);
    if (shared == keys.end()) {
      keys.push_back(std::move(key));
    } else {
      shared->form = kLoose;
    }
  }
  return keys;
}

ScenarioKeys traffic_keys() {
  const ScenarioKey from{"from", kTexts, "The senders, such as h1-16"};
  const ScenarioKey to{"to", kTexts, "The receivers"};
  const ScenarioKey hosts{"hosts", kTexts, "Those that take part; the default is all"};
  const ScenarioKey size{"size", kSize, "For each queue pair; without it, they send until stop"};
  const ScenarioKey start{"start", kTime, "When it begins"};
  const ScenarioKey qps{"qps", kWhole, "Queue pairs between each two hosts"};
  const ScenarioKey tos{"tos", kWhole, "Of its packets"};
  const ScenarioKey slot{"slot", kText, "The PCC slot that its flows negotiate"};
  const ScenarioKey vf{"vf", kWhole, "The senders' virtual function"};
  const ScenarioKey duration{"duration", kTime, "How long it lasts"};
  const ScenarioKey application{
      "application", kChoice, "What posts each flow's messages", {}, kind_names(kApplications)};
  const auto all = [](const auto& names) {
    return std::vector<std::string>(names.begin(), names.end());
  };
  return {
      {"flows",
       kSection,
       "From each sender to each receiver",
       {from, to, size, start, qps, slot, vf, tos, application}},
      {"permutation", kSection, "Each sends to one other", {hosts, size, start, qps, slot, vf}},
      {"poisson",
       kSection,
       "Flows that start at random",
       {hosts,
        {"sizes", kLoose, "A distribution's name, one size, or a path", {{"file", kText, "A CDF"}}},
        {"load", kShare, "Payload, as a share of line rate"},
        duration,
        start,
        {"incast",
         kSection,
         "Incasts on top",
         {{"senders", kWhole, "In each"},
          {"size", kSize, "From each sender"},
          {"load", kShare, "Of all the hosts' capacity"}}},
        slot}},
      {"collective", kSection, "Flows that wait on each other",
       joined({{"op",
                kText,
                "The operation",
                {},
                all(std::span(Collective::kOpNames).first(Collective::kOpsOfEntries))},
               {"algorithm", kText, "How it is done", {}, all(Collective::kMethodNames)},
               hosts,
               {"size",
                kLoose,
                "As nccl-tests counts it; under `nccl`, also a list or a range",
                {{"from", kSize, "The first size"},
                 {"to", kSize, "The last"},
                 {"factor", kWhole, "From each to the next"}}},
               {"rails", kWhole, "The ranks in each server"},
               {"channels", kWhole, "Copies of the algorithm that share the data"},
               {"chunk", kSize, "The largest piece that is passed on"},
               {"iterations", kWhole, "Timed ones"},
               {"warmup", kWhole, "Untimed ones before them"},
               {"compute", kTime, "The gap after each"},
               network_key(),
               start,
               slot},
              nccl_keys())},
      {"trace", kSection, "Flows or a job, from a file", joined(trace_keys(), {slot})},
      {"training", kSection, "Steps of training a model", joined(training_keys(), {slot})},
      {"background",
       kSection,
       "UDP that ignores marks and losses",
       {from, to, {"rate", kRate, "The default is line rate"}, tos, start, duration}}};
}

ScenarioKeys convergence_keys() {
  return {{"detection", kTime, "From a link's failure until its ends stop using it"},
          {"withdrawal", kTime, "From then until every other switch has"},
          {"restoration", kTime, "From its return until it is used again"}};
}

ScenarioKeys failure_keys() {
  return joined(
      {{"down", kFlag, "It fails, in both directions"},
       {"flap",
        kSection,
        "It fails and comes back, over and over",
        {{"down", kTime, "For so long"},
         {"up", kTime, "And then so long"},
         {"count", kWhole, "So many times; the default is until the fault or the run ends"}}},
       {"silent", kFlag, "The carrier stays up, so only BFD or BGP's hold time tells"}},
      convergence_keys());
}

ScenarioKeys fault_kinds() {
  const ScenarioKeys span{{"at", kTime, "When it begins"}, {"until", kTime, "When it ends"}};
  return {{"link", kSection, "A fault of a link",
           joined({{"link", kTexts, "[a, b] is what a sends to b; or a port"},
                   {"drop", kShare, "The chance of losing each frame"},
                   {"mark", kShare, "The chance of marking each frame CE"},
                   {"ber", kShare, "The chance that each bit is wrong, after FEC"},
                   {"speed", kRate, "Both directions run no faster"},
                   {"cable", kText, "Its true length, whatever its switches believe"},
                   {"mtu", kSize, "It carries nothing longer"}},
                  joined(failure_keys(), span))},
          {"switch", kSection, "A dead switch",
           joined({{"switch", kText, "Which"}}, joined(failure_keys(), span))},
          {"host", kSection, "A fault of hosts",
           joined({{"host", kTexts, "Which"},
                   {"receive_rate", kRate, "They take frames no faster"},
                   {"pause_storm", kFlag, "They pause their switch without end"}},
                  span)}};
}

ScenarioKeys command_kinds() {
  const ScenarioKeys common{{"at", kTime, "When"},
                            {"hosts", kTexts, "On which; the default is all"}};
  return {{"change", kSection, "Another controller", joined(common, controller_keys())},
          {"message", kSection, "Something for a running PCC program",
           joined(common, {{"params", kTable, "Parameters to set"},
                           {"port", kWhole, "Only on this port of the card"},
                           {"slot", kText, "In this slot"},
                           {"mailbox", kLoose, "32-bit words", {{"hex", kText, "Or bytes"}}},
                           {"to", kChoice, "Which of its programs", {}, {"rp", "np"}}})}};
}

// In the order of the resolved scenario.
ScenarioKeys top_keys() {
  return {{"seed", kWhole, "Fixes every random choice"},
          {"stop", kTime, "Without it, the run ends when its last flow does"},
          {"skip",
           kChoice,
           "What need not be simulated packet by packet",
           {},
           {"none", "exact", "steady"}},
          {"profile", kText, "A file from calibrate, which gives defaults for hosts and switches"},
          {"ns3_config", kText, "Such as SimAI.conf. This scenario's own keys overrule it"},
          {"topology", kSection, "One shape, and its links", topology_keys()},
          {"switches", kSection, "Every switch",
           joined(switch_keys(), {{"configs", kLoose, "Each switch's own file"}})},
          {"hosts", kSection, "Every host", host_keys()},
          {"servers", kSection, "Every GPU server", server_keys()},
          {"nodes", kByNode, "Overrides, by name or range", node_keys()},
          {"forwarding",
           kChoice,
           "shortest ignores the VLANs, VRFs, ACLs and routing in switches' configs",
           {},
           {"configs", "shortest"}},
          {"routes",
           kList,
           "Static routes",
           {{"at", kText, "A switch"}, {"to", kTexts, "Hosts"}, {"via", kText, "Its neighbour"}}},
          {"traffic", kList, "What is sent; one kind in each entry", traffic_keys()},
          {"faults", kKinds, "What goes wrong", fault_kinds()},
          {"convergence", kSection, "How long routes take to follow a fault",
           joined(convergence_keys(), {{"silent_detection", kTime,
                                        "The detection of a failure that keeps its carrier"}})},
          {"capture",
           kList,
           "Ports to write as pcap, into the output folder",
           {{"at", kText, "A port, such as sw0:swp1"},
            {"file", kText, "A plain name"},
            {"snap_length", kSize, "Kept of each frame"},
            {"from", kTime, "When it begins"},
            {"until", kTime, "When it ends"}}},
          {"commands", kKinds, "Changes to controllers during the run", command_kinds()},
          {"series",
           kSection,
           "The time series",
           {{"points", kWhole, "The most that each may have"}, {"flows", kTexts, "Ids to follow"}}},
          {"log_events", kWhole, "The flow whose PCC events go to events.csv"},
          {"origin",
           kSection,
           "Written by rocelab, to tell what has changed when the run is repeated",
           {{"build", kText, "Of rocelab"},
            {"settings", kText, "The digest of the rest of this file"},
            {"digest", kText, "Of the results"},
            {"files",
             kList,
             "Those of controllers, and the copies of inputs",
             {{"of", kText, "A controller's folder, or inputs"},
              {"file", kText, "Its path from there"},
              {"digest", kText, "Of its bytes"}}}}}};
}

}  // namespace

const ScenarioKey& scenario_key(std::string_view path) {
  static const ScenarioKey root{"scenario", kSection, "A RoCEv2 fabric and its traffic",
                                top_keys()};
  const ScenarioKey* key = &root;
  for (const std::string_view name : split(path, ".")) {
    const auto found = std::ranges::find(key->keys, name, &ScenarioKey::name);
    if (found == key->keys.end()) throw std::logic_error("no scenario key " + std::string(path));
    key = &*found;
  }
  return *key;
}

std::vector<std::string> keys_at(std::string_view path) {
  return names_of(scenario_key(path).keys);
}

const std::vector<std::string>& choices_at(std::string_view path) {
  return scenario_key(path).choices;
}

}  // namespace rocelab
