// Every command of a lab. Each has a line in commands.cpp.
#pragma once

#include <span>
#include <string_view>

#include "lab/process/home.h"
#include "lab/session.h"

namespace rocelab {

// Those for the lab as a whole are behind `rocelab lab`, and on no node's PATH.
enum class Place : uint8_t { kLab, kNodes, kHosts, kSwitches };

using Immediate = void(Session&);
using Waiting = Task(Session&);
// It runs in the user's own process. The request has the node, and all the words as typed.
using Local = int(const LabHome&, const Request&);

struct LabCommand {
  std::string_view name;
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

Immediate lab_status, lab_login, lab_power_cycle, nv, ip, rdma, ibv_devices, ibv_devinfo, show_gids,
    ibdev2netdev, cma_roce_tos, mlnx_qos, ethtool, sysfs;
Waiting lab_watch, lab_report, lab_save, capture, ping, perftest;
Local local_nv, local_ssh, local_sudo, local_hostname, local_tcpdump, local_file_tool,
    local_modprobe, local_mount, local_attended, local_absent;

}  // namespace rocelab
