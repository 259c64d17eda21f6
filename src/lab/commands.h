// Every command of a lab. Each has a line in commands.cpp.
#pragma once

#include <span>
#include <string_view>

#include "lab/process/home.h"
#include "lab/session.h"

namespace rocelab {

// The last is for hosts too, but needs an address to send from.
enum class Place : uint8_t { kLab, kNodes, kSwitches, kHosts, kAddresses };

using Immediate = void(Session&);
using Waiting = Task(Session&);
// It runs in the user's own process. The request has the node, and all the words as typed.
using Local = int(const LabHome&, const Request&);

struct LabCommand {
  std::string_view name;  // One that begins with "lab " is on no node's PATH.
  Place place;
  Immediate* run = nullptr;
  Waiting* start = nullptr;
  Local* local = nullptr;  // Without one, the words go to the lab as they are.
};

std::span<const LabCommand> lab_commands();
// Null if there is none.
const LabCommand* find_lab_command(std::string_view name);

// A place to start from, with nothing but `ssh`, unless the topology has a node of that name.
constexpr std::string_view kJumpHost = "oob-mgmt-server";
bool is_jump_host_of(const Topology& topology, std::string_view name);

Immediate lab_status, lab_login, lab_namespace, nv, ip, rdma, ibv_devices, ibv_devinfo, show_gids,
    ibdev2netdev, cma_roce_tos, mlnx_qos, ethtool, sysfs, reboot, doca_release, pcc_counters,
    mlxreg, mlxconfig, mlxlink, mlxfwmanager, mst;
Waiting lab_power_cycle, lab_watch, lab_report, lab_save, capture, ping, perftest, pcc_tool,
    doca_device_session, doca_flow_session, doca_pcc_session;
Local local_nv, local_ip, local_ssh, local_sudo, local_hostname, local_tcpdump, local_file_tool,
    local_modprobe, local_mount, local_attended, local_absent, local_consent, local_dpacc,
    local_attributes_to_blob, local_pkg_config, local_builder, local_with_doca;

}  // namespace rocelab
