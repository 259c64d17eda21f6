#include "formats/sonic/buffers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "formats/section.h"

namespace rocelab {
namespace {

std::optional<Bytes> size_in(const SonicEntry& entry, std::string_view field) {
  const std::optional<int64_t> count = entry.number(field, 0, (100'000_MB).count());
  return count ? std::optional(Bytes::from(*count)) : std::nullopt;
}

// SONiC's `xon` is the level that pauses, and its `xoff` the room above that.
void read_headroom(const SonicEntry& profile, Pausing& pausing) {
  pausing.xoff = size_in(profile, "xon");
  pausing.room = size_in(profile, "xoff");
  if (!pausing.xoff) return;
  pausing.xon = std::max(*pausing.xoff - size_in(profile, "xon_offset").value_or(Bytes()), Bytes());
}

}  // namespace

SonicBuffers::SonicBuffers(const SonicTables& tables, Qos& result)
    : tables_(tables),
      ingress_(read_pools("ingress", result.ingress_pools)),
      egress_(read_pools("egress", result.egress_pools)) {}

SonicBuffers::Side SonicBuffers::read_pools(std::string_view type,
                                            std::array<Pool, kPools>& pools) const {
  Side side;
  for (const auto& [name, entry] : tables_.table("BUFFER_POOL")) {
    if (entry.text("type") != type && entry.text("type") != "both") continue;
    if (side.names.size() == kPools - 2) {
      refuse(*entry.find("type"), fmt::format("there are too many {} pools", type),
             fmt::format("The limit is {}.", kPools - 2));
    }
    pools[side.names.size()] = {
        .share = static_cast<double>(entry.number("percentage", 1, 100).value_or(100)) / 100,
        .size = size_in(entry, "size"),
        .is_static = entry.text("mode") == "static"};
    side.names.push_back(name);
  }
  const auto find_or_add = [&](std::string_view kind, const Pool& usual) {
    const auto index = static_cast<uint8_t>(
        std::ranges::find(side.names, fmt::format("{}_{}_pool", type, kind)) - side.names.begin());
    if (index == side.names.size()) {
      pools[index] = usual;
      side.names.emplace_back();
    }
    return index;
  };
  const bool is_ingress = type == "ingress";
  side.lossless = find_or_add("lossless", {.share = 1, .infinite = !is_ingress});
  side.lossy = is_ingress && std::ranges::count(side.names, "ingress_lossy_pool") == 0
                   ? side.lossless
                   : find_or_add("lossy", {.share = 1});
  return side;
}

Quota SonicBuffers::quota_of(const SonicEntry& profile, const Side& side) const {
  Quota quota{.pool = side.lossy};
  if (tables_.follow(profile, "pool", "BUFFER_POOL") != nullptr) {
    const auto found = std::ranges::find(side.names, sonic_name(profile.text("pool")));
    if (found == side.names.end()) {
      refuse(*profile.find("pool"), "this pool is for the other direction",
             "Give groups an ingress pool, and queues an egress pool.");
    }
    quota.pool = static_cast<uint8_t>(found - side.names.begin());
  }
  if (const std::optional<int64_t> exponent = profile.number("dynamic_th", -8, 7)) {
    quota.alpha = std::ldexp(1, static_cast<int>(*exponent));
  }
  quota.most = size_in(profile, "static_th").value_or(quota.most);
  // A lossless group's size is its headroom.
  if (profile.find("xoff") == nullptr) quota.reserved = size_in(profile, "size");
  return quota;
}

void SonicBuffers::read_port_profiles(const SonicEntry& entry, const Side& side,
                                      std::array<Quota, kPools>& quotas) const {
  for (const std::string_view name : split(entry.text("profile_list"), ",")) {
    const SonicEntry one{
        {{"profile", Value::of(std::string(name), entry.find("profile_list")->position)}}};
    if (const SonicEntry* const profile = tables_.follow(one, "profile", "BUFFER_PROFILE")) {
      const Quota quota = quota_of(*profile, side);
      quotas[quota.pool] = quota;
    }
  }
}

bool SonicBuffers::has_lossy_profile(const std::string& port, uint32_t group) const {
  const SonicEntry* const profile = tables_.follow(
      tables_.entry("BUFFER_PG", fmt::format("{}|{}", port, group)), "profile", "BUFFER_PROFILE");
  return profile != nullptr && profile->find("xoff") == nullptr &&
         profile->find("xon") == nullptr && profile->text("headroom_type") != "dynamic";
}

void SonicBuffers::assign_quotas(const std::string& name, PortQos& port) const {
  const PriorityMask lossless_classes =
      PortQos::images(port.class_of_priority, port.pausing.lossless);
  for (uint32_t index = 0; index < kPriorities; ++index) {
    const auto profile_in = [&](std::string_view table) {
      return tables_.follow(tables_.entry(table, fmt::format("{}|{}", name, index)), "profile",
                            "BUFFER_PROFILE");
    };
    const bool lossless = has_bit(port.pausing.lossless, index);
    port.groups[index] = lossless ? Quota{.pool = ingress_.lossless, .alpha = 1}
                                  : Quota{.pool = ingress_.lossy, .alpha = kLossyAlpha};
    if (const SonicEntry* const profile = profile_in("BUFFER_PG")) {
      port.groups[index] = quota_of(*profile, ingress_);
      if (lossless) {
        read_headroom(*profile, port.pausing);
        port.names.pausing = sonic_name(
            tables_.entry("BUFFER_PG", fmt::format("{}|{}", name, index)).text("profile"));
      }
    }
    Quota& queue = port.classes[index].quota;
    queue = has_bit(lossless_classes, index) ? Quota{.pool = egress_.lossless}
                                             : Quota{.pool = egress_.lossy, .alpha = kLossyAlpha};
    if (const SonicEntry* const profile = profile_in("BUFFER_QUEUE"))
      queue = quota_of(*profile, egress_);
  }
  read_port_profiles(tables_.entry("BUFFER_PORT_INGRESS_PROFILE_LIST", name), ingress_,
                     port.ingress_port);
  read_port_profiles(tables_.entry("BUFFER_PORT_EGRESS_PROFILE_LIST", name), egress_,
                     port.egress_port);
}

}  // namespace rocelab
