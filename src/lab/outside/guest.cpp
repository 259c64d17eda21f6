#include "lab/outside/guest.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/process.h"
#include "core/text.h"
#include "core/text_file.h"
#include "lab/model/addresses.h"
#include "lab/model/devices.h"

namespace rocelab {
namespace {

// Ours does not block. QEMU sets up its own as it likes.
Descriptor link_to_qemu(int type, std::vector<Descriptor>& theirs) {
  std::array<int, 2> ends{};
  must(socketpair(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()), "socketpair");
  theirs.emplace_back(ends[1]);
  return Descriptor(ends[0]);
}

std::string hosts_file(const Scenario& scenario) {
  std::string text = "127.0.0.1 localhost\n";
  for (const NodeId host : scenario.topology.hosts()) {
    const auto& by_port = scenario.host(host).addresses;
    const auto first = std::ranges::find_if_not(by_port, &std::vector<HostAddress>::empty);
    if (first != by_port.end())
      text +=
          fmt::format("{} {}\n", dotted(first->front().host), scenario.topology.node(host).name);
  }
  return text;
}

// What init.sh runs to make it this host.
std::string setup_script(const Scenario& scenario, NodeId id,
                         const std::vector<HostRoute>& routes) {
  const HostSettings& host = scenario.host(id);
  std::string script =
      fmt::format("commands={}\nhostname {}\nprintf %s {} >/etc/hosts\n", kGuestCommands,
                  shell_word(scenario.topology.node(id).name), shell_word(hosts_file(scenario)));
  // A port may be meant to have the name that another has now.
  for (PortId port = 0; port < host.devices.size(); ++port)
    script += fmt::format("ip link set eth{0} name new{0}\n", port);
  for (PortId port = 0; port < host.devices.size(); ++port) {
    const std::string name = shell_word(scenario.topology.port_name({id, port}));
    script +=
        fmt::format("ip link set new{} name {} mtu {} up\n", port, name, host.shown_mtu().count());
    for (const HostAddress address : host.addresses[port])
      script += fmt::format("ip address add {} dev {}\n", to_string(address), name);
    if (!host.outside.adds_rxe && host.addresses[port] == std::vector{stand_in_address({id, port})})
      script += fmt::format("stand_ins[{}]={}\n", name, to_string(host.addresses[port][0]));
    if (!host.outside.adds_rxe) continue;
    const std::string device = shell_word(host.devices[port]);
    script += fmt::format("modprobe rdma_rxe\nrdma link add {} type rxe netdev {}\n", device, name);
    if (host.cm_tos == 0) continue;
    script += fmt::format(
        "mkdir /sys/kernel/config/rdma_cm/{0}\necho {1} "
        ">/sys/kernel/config/rdma_cm/{0}/ports/1/default_roce_tos\n",
        device, host.cm_tos);
  }
  for (const HostRoute& route : routes) {
    const std::string text = to_string(route);
    script += "ip route append";
    for (const std::string_view word : split(text, " ")) script += " " + shell_word(word);
    script += "\n";
  }
  return script;
}

// It runs in the guest's folder, so no path has to fit in an option. The last file is for reports.
std::vector<std::string> qemu_command(const OutsideSettings& guest, NodeId id,
                                      const GuestImage& image,
                                      const std::vector<Descriptor>& files) {
  // The image is in memory twice while it is unpacked.
  const Bytes memory =
      guest.memory + 2_B * static_cast<int64_t>(std::filesystem::file_size(image.root));
  std::vector<std::string> command{"qemu-system-x86_64", "-kernel", image.kernel, "-initrd",
                                   image.root, "-append",
                                   // On a busy machine the check of the timer fails, and panics.
                                   "console=ttyS0 panic=-1 quiet mitigations=off no_timer_check"};
  const auto add = [&](const std::string& words) {
    for (const std::string_view word : split(words, " ")) command.emplace_back(word);
  };
  // Where KVM opens and does not work, a fallback would choose it and stall.
  add(fmt::format("-accel {} -m {}M -nodefaults -no-user-config -display none -no-reboot",
                  guest.uses_kvm ? "kvm -cpu host" : "tcg -cpu max", memory / 1_MiB));
  add("-chardev file,id=console,path=console.log,append=on -serial chardev:console -fw_cfg "
      "name=opt/rocelab/setup,file=setup");
  add(
      fmt::format("-device virtio-serial-pci,max_ports={} -chardev socket,id=reports,fd={} -device "
                  "virtserialport,chardev=reports,nr=1",
                  kGuestCommands + 2, files.back().get()));
  for (int slot = 0; slot < kGuestCommands; ++slot)
    add(
        fmt::format("-chardev socket,id=c{0},path={0},server=on,wait=off -device "
                    "virtserialport,chardev=c{0},nr={1}",
                    slot, slot + 2));
  for (PortId port = 0; port + 1 < files.size(); ++port) {
    add(
        fmt::format("-netdev dgram,id=n{0},local.type=fd,local.str={1} -device "
                    "virtio-net-pci,netdev=n{0},mac={2},romfile=",
                    port, files[port].get(), mac_text({id, port})));
  }
  return command;
}

}  // namespace

std::filesystem::path guest_folder(const std::filesystem::path& lab, std::string_view node) {
  return lab / "guests" / file_name_for(node);
}

Guest::Guest(const Scenario& scenario, NodeId id, const GuestImage& image,
             std::filesystem::path folder, const std::vector<HostRoute>& routes)
    : id_(id), port_count_(scenario.topology.node(id).links.size()), folder_(std::move(folder)) {
  std::filesystem::remove_all(folder_);
  std::filesystem::create_directories(folder_);
  write_text_file(folder_ / "setup", setup_script(scenario, id, routes));
  std::vector<Descriptor> theirs;
  while (wires_.size() < port_count_) wires_.push_back(link_to_qemu(SOCK_DGRAM, theirs));
  reports_ = link_to_qemu(SOCK_STREAM, theirs);
  const std::vector<std::string> command =
      qemu_command(scenario.host(id).outside, id, image, theirs);
  const Descriptor log(
      must(open((folder_ / "console.log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
           folder_));
  process_.emplace([&]() -> int {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    for (const Descriptor& file : theirs) fcntl(file.get(), F_SETFD, 0);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(log.get(), stream);
    close(STDIN_FILENO);
    if (open("/dev/null", O_RDONLY) < 0 || chdir(folder_.c_str()) != 0) return 1;
    become(command);
  });
}

std::optional<std::vector<Guest::Port>> Guest::listen() {
  constexpr size_t kLongestReport = 1 << 20;
  if (state_ == State::kDead) return std::nullopt;
  std::array<char, 4096> buffer;
  const ssize_t size = read(reports_.get(), buffer.data(), buffer.size());
  const bool is_gone = size == 0 || (size < 0 && errno != EAGAIN);
  std::string_view cause;
  if (is_gone) {
    cause = state_ == State::kBooting ? "did not boot" : "has died";
  } else if (size < 0 && WallClock::now() >= deadline()) {
    cause = boot_.look(WallClock::now(), signs_of_life(process(), folder_ / "console.log"));
  }
  if (!cause.empty()) {
    die(cause);
    return std::vector<Port>(port_count_);
  }
  if (size < 0) return std::nullopt;
  if (heard_.size() > kLongestReport) heard_.clear();
  heard_.append(buffer.data(), static_cast<size_t>(size));
  std::optional<std::vector<Port>> ports;
  for (size_t end = 0; (end = heard_.find('\n')) != std::string::npos; heard_.erase(0, end + 1)) {
    try {
      ports = ports_in(nlohmann::json::parse(heard_.substr(0, end)));
      state_ = State::kReady;
    } catch (const nlohmann::json::exception&) {
      // It was cut short, and the next one says it all again.
    }
  }
  return ports;
}

// From `ip -json address`. A VLAN's interface has its parent's MAC too, and names it as its link.
std::vector<Guest::Port> Guest::ports_in(const nlohmann::json& report) const {
  std::vector<Port> ports(port_count_);
  for (const nlohmann::json& interface : report) {
    for (PortId port = 0; port < ports.size() && !interface.contains("link"); ++port) {
      if (interface.value("permaddr", interface.value("address", "")) != mac_text({id_, port}))
        continue;
      ports[port].is_up =
          std::ranges::count(interface.at("flags").get<std::vector<std::string>>(), "UP") > 0;
      for (const nlohmann::json& entry : interface.at("addr_info")) {
        const std::string text =
            fmt::format("{}/{}", entry.value("local", ""), entry.value("prefixlen", 32));
        if (const std::optional<HostAddress> address = parse_address(text))
          ports[port].addresses.push_back(*address);
      }
    }
  }
  return ports;
}

void Guest::die(std::string_view cause) {
  constexpr size_t kLastLines = 12;
  state_ = State::kDead;
  process_.reset();
  reports_ = {};
  std::deque<std::string> lines;
  std::ifstream log(folder_ / "console.log");
  for (std::string line; std::getline(log, line);) {
    if (!trim(line).empty()) lines.push_back(printable(trim(line)));
    if (lines.size() > kLastLines) lines.pop_front();
    // Registers follow, and would push out the cause.
    if (line.find("Kernel panic") != std::string::npos) break;
  }
  last_words_ =
      fmt::format("The guest {}. Its console, {}, {}{}", cause, (folder_ / "console.log").string(),
                  lines.empty() ? "is empty." : "ends:\n  ", fmt::join(lines, "\n  "));
}

}  // namespace rocelab
