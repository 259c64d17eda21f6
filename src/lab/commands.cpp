#include "lab/commands.h"

#include <algorithm>
#include <array>

namespace rocelab {
namespace {

constexpr LabCommand local_only(std::string_view name, Local* local) {
  return {name, Place::kNodes, nullptr, nullptr, local};
}

constexpr auto kCommands = std::to_array<LabCommand>({
    {"lab status", Place::kLab, lab_status},
    {"lab login", Place::kLab, lab_login},
    {"lab namespace", Place::kNodes, lab_namespace},
    {"lab power-cycle", Place::kLab, nullptr, lab_power_cycle},
    {"lab watch", Place::kLab, nullptr, lab_watch},
    {"lab report", Place::kLab, nullptr, lab_report},
    {"lab save", Place::kLab, nullptr, lab_save},
    {"lab capture", Place::kLab, nullptr, capture},
    {"lab sysfs", Place::kLab, sysfs},
    {"lab doca-release", Place::kLab, doca_release},
    {"lab doca-devices", Place::kHosts, nullptr, doca_device_session},
    {"lab doca-flow", Place::kHosts, nullptr, doca_flow_session},
    {"lab doca-pcc", Place::kHosts, nullptr, doca_pcc_session},

    {"nv", Place::kSwitches, nv, nullptr, local_nv},
    {"ip", Place::kNodes, ip, nullptr, local_ip},
    {"ethtool", Place::kNodes, ethtool},
    {"ping", Place::kAddresses, nullptr, ping, local_attended},
    {"rdma", Place::kHosts, rdma},
    {"ibv_devices", Place::kHosts, ibv_devices},
    {"ibv_devinfo", Place::kHosts, ibv_devinfo},
    {"show_gids", Place::kHosts, show_gids},
    {"ibdev2netdev", Place::kHosts, ibdev2netdev},
    {"cma_roce_tos", Place::kHosts, cma_roce_tos},
    {"mlnx_qos", Place::kHosts, mlnx_qos},
    {"ib_write_bw", Place::kAddresses, nullptr, perftest},
    {"ib_read_bw", Place::kAddresses, nullptr, perftest},
    {"ib_send_bw", Place::kAddresses, nullptr, perftest},
    {"ib_write_lat", Place::kAddresses, nullptr, perftest},
    {"ib_read_lat", Place::kAddresses, nullptr, perftest},
    {"ib_send_lat", Place::kAddresses, nullptr, perftest},

    {"doca_spcx_cc", Place::kHosts, nullptr, pcc_tool, local_attended},
    {"doca_pcc", Place::kHosts, nullptr, pcc_tool, local_attended},
    {"pcc_counters.sh", Place::kHosts, pcc_counters},
    {"mlxreg", Place::kHosts, mlxreg, nullptr, local_consent},
    {"mlxconfig", Place::kHosts, mlxconfig, nullptr, local_consent},
    {"mlxlink", Place::kHosts, mlxlink},
    {"mlxfwmanager", Place::kHosts, mlxfwmanager},
    {"mst", Place::kHosts, mst},
    {"reboot", Place::kNodes, reboot},
    local_only("dpacc", local_dpacc),
    local_only("dpa-app-attributes2blob", local_attributes_to_blob),
    local_only("pkg-config", local_pkg_config),
    local_only("pkgconf", local_pkg_config),
    local_only("meson", local_builder),
    local_only("ninja", local_builder),
    local_only("make", local_builder),
    local_only("with_doca", local_with_doca),

    local_only("ssh", local_ssh),
    local_only("sudo", local_sudo),
    local_only("hostname", local_hostname),
    local_only("tcpdump", local_tcpdump),
    local_only("cat", local_file_tool),
    local_only("tee", local_file_tool),
    local_only("mkdir", local_file_tool),
    local_only("ls", local_file_tool),
    local_only("modprobe", local_modprobe),
    local_only("mount", local_mount),
});

// Guides have these too. The real ones would change this machine, or take a lab's address to a real
// network.
constexpr auto kAbsent = std::to_array<std::string_view>(
    {"apt",        "apt-get",   "arp",          "arping",        "bridge",
     "flint",      "halt",      "ib_atomic_bw", "ib_atomic_lat", "ibv_rc_pingpong",
     "ifconfig",   "ifdown",    "ifreload",     "ifup",          "iperf",
     "iperf3",     "mlnx-sf",   "mlxfwreset",   "mtr",           "netplan",
     "ovs-ofctl",  "ovs-vsctl", "ping6",        "poweroff",      "rmmod",
     "route",      "rping",     "scp",          "sftp",          "shutdown",
     "sysctl",     "systemctl", "tc",           "telnet",        "tracepath",
     "traceroute", "vtysh"});

constexpr auto kAll = [] {
  std::array<LabCommand, kCommands.size() + kAbsent.size()> all{};
  auto* next = std::ranges::copy(kCommands, all.begin()).out;
  for (const std::string_view name : kAbsent) *next++ = local_only(name, local_absent);
  return all;
}();

}  // namespace

std::span<const LabCommand> lab_commands() { return kAll; }

const LabCommand* find_lab_command(std::string_view name) {
  const auto* const found = std::ranges::find(kAll, name, &LabCommand::name);
  return found == kAll.end() ? nullptr : found;
}

bool is_jump_host_of(const Topology& topology, std::string_view name) {
  return name == kJumpHost && std::ranges::count(topology.nodes(), name, &NodeSpec::name) == 0;
}

}  // namespace rocelab
