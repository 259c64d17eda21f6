// Streams a port's frames as a pcap file, for `lab capture` and for tcpdump.
#include "core/text.h"
#include "formats/node_names.h"
#include "lab/commands.h"
#include "lab/options.h"

namespace rocelab {
namespace {

constexpr auto kCaptureFlags = std::to_array<Flag>({
    {0, "tcpdump", kBare, "Speak as it does"},
    {0, "interface", kValued, "On the session's node. Otherwise the operand names a port"},
    {0, "list-interfaces", kBare, "Only that"},
    {0, "count-to", kValued, "Stop after so many"},
    {0, "snapshot-length", kValued, "Of each"},
    {0, "buffer-size", kValued, "In KiB"},
    {0, "direction", kValued, "in, out or inout"},
    {0, "hasty", kBare, "When interrupted, drop the backlog"},
});

std::vector<LinkEnd> ports_to_tap(Session& session, const Options& options) {
  const Topology& topology = session.lab().topology();
  const NodeNames names(topology);
  if (!options.has("interface"))
    return {names.port(Value::of(options.operands().at(0), {"lab capture"}))};
  const NodeId node = names.node(session.node_name(), {"tcpdump"});
  const std::string name = options.text("interface");
  std::vector<LinkEnd> ports;
  for (PortId port = 0; port < topology.node(node).links.size(); ++port) {
    if (options.has("list-interfaces") || name == "any" ||
        name == topology.port_name({node, port}) ||
        whole_number(name.empty() ? "1" : name) == port + 1)
      ports.push_back({node, port});
  }
  if (ports.empty())
    options.refuse(
        fmt::format("{}: No such device exists\nrocelab: {}", name, cabled_ports(topology, node)));
  return ports;
}

// With the lab's names as their addresses.
PacketFilter filter_for(Session& session, const Options& options) {
  constexpr std::string_view kBetweenWords = " \t\n()!&|";
  const std::string_view typed = session.input();
  std::string expression;
  for (size_t at = 0; at < typed.size();) {
    const size_t end =
        std::max(std::min(typed.find_first_of(kBetweenWords, at), typed.size()), at + 1);
    const std::string_view word = typed.substr(at, end - at);
    const std::optional<uint32_t> address =
        whole_number(word) ? std::nullopt : session.lab().network().first_address_of(word);
    expression += address ? dotted(*address) : std::string(word);
    at = end;
  }
  try {
    return PacketFilter(expression);
  } catch (const std::invalid_argument& error) {
    options.refuse(error.what());
  }
}

Tap::Settings tap_settings(Session& session, const Options& options) {
  Tap::Settings settings{ports_to_tap(session, options)};
  const std::string direction = options.text("direction", "inout");
  settings.inwards = direction == "in" || direction == "inout";
  settings.outwards = direction == "out" || direction == "inout";
  if (!settings.inwards && !settings.outwards)
    options.refuse(fmt::format("unknown capture direction `{}'", direction));
  if (const int64_t length = options.integer("snapshot-length", 0, 256_KiB / 1_B).value_or(0);
      length > 0)
    settings.snap_length = 1_B * length;
  settings.backlog =
      1_KiB *
      options.integer("buffer-size", 1, 2048_MiB / 1_KiB).value_or(settings.backlog / 1_KiB);
  settings.count = options.integer("count-to", 1, INT64_MAX).value_or(INT64_MAX);
  if (!trim(session.input()).empty()) settings.filter = filter_for(session, options);
  return settings;
}

}  // namespace

Task capture(Session& session) {
  const Words words = session.arguments();
  const bool is_tcpdump = !words.empty() && words[0] == "--tcpdump";
  const Options options(is_tcpdump ? "tcpdump" : "lab capture", words, kCaptureFlags,
                        is_tcpdump ? 1 : 2);
  Lab& lab = session.lab();
  const Tap::Settings settings = tap_settings(session, options);
  if (options.has("list-interfaces")) {
    for (const LinkEnd port : settings.ports)
      session.print("{}.{} [{}]\n", port.port + 1, lab.topology().port_name(port),
                    lab.has_carrier(port) ? "Up, Running, Connected" : "none");
    co_return 0;
  }
  Tap tap(lab.taps(), lab.scenario(), lab.fabric(), settings);
  const LinkEnd first = settings.ports[0];
  session.complain(
      fmt::format("{}listening on {}, link-type EN10MB (Ethernet), snapshot length {} bytes",
                  is_tcpdump ? "tcpdump: " : "",
                  settings.ports.size() > 1 ? "any"
                  : is_tcpdump              ? lab.topology().port_name(first)
                                            : lab.topology().place_name(first),
                  settings.snap_length.count()));
  for (bool is_on = true; is_on || tap.has_bytes();) {
    co_await session.until([&] {
      return (tap.has_bytes() && !session.is_backed_up()) ||
             (is_on && (session.is_interrupted() || tap.has_its_count()));
    });
    is_on = is_on && !session.is_interrupted() && !tap.has_its_count();
    if (!is_on) tap.stop();
    while (tap.has_bytes() && !session.is_backed_up()) session.write(tap.take());
    if (session.is_interrupted() && options.has("hasty")) break;
  }
  session.complain(fmt::format(
      "{} packet{} captured\n{} packet{} received by filter\n{} packet{} dropped by kernel",
      tap.taken(), tap.taken() == 1 ? "" : "s", tap.matched(), tap.matched() == 1 ? "" : "s",
      tap.lost(), tap.lost() == 1 ? "" : "s"));
  if (tap.lost() > 0)
    session.explain(
        "Frames came faster than they were read, and some were lost. Keep less with a filter, -s "
        "or -c, or hold more with -B.");
  co_return 0;
}

}  // namespace rocelab
