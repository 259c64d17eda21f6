// SONiC's buffer pools and profiles, as pools and quotas.
#pragma once

#include "formats/sonic/tables.h"
#include "scenario/qos.h"

namespace rocelab {

class SonicBuffers {
 public:
  SonicBuffers(const SonicTables& tables, Qos& result);

  // Whether the group's profile has no headroom, so that it drops even with PFC on.
  bool has_lossy_profile(const std::string& port, uint32_t group) const;
  // For a port whose maps and PFC are set.
  void assign_quotas(const std::string& name, PortQos& port) const;

 private:
  struct Side {
    std::vector<std::string> names;  // By pool.
    // For regions that have no profile.
    uint8_t lossy = 0;
    uint8_t lossless = 0;
  };

  Side read_pools(std::string_view type, std::array<Pool, kPools>& pools) const;
  Quota quota_of(const SonicEntry& profile, const Side& side) const;
  void read_port_profiles(const SonicEntry& entry, const Side& side,
                          std::array<Quota, kPools>& quotas) const;

  const SonicTables& tables_;
  Side ingress_;
  Side egress_;
};

}  // namespace rocelab
