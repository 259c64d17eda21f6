// What a host's RDMA tools have in common.
#pragma once

#include "lab/session.h"

namespace rocelab {

class RdmaHost {
 public:
  RdmaHost(Lab& lab, NodeId id) : lab_(lab), id_(id) {}
  explicit RdmaHost(const Session& session) : RdmaHost(session.lab(), session.node()) {}

  std::vector<RdmaDevice>& devices() const { return lab_.host(id_).devices; }
  // Null if there is none. With no name, the first.
  RdmaDevice* find(std::string_view name) const;
  std::string names() const;

  LinkEnd port_of(const RdmaDevice& device) const { return {id_, device.port}; }
  std::string interface_of(const RdmaDevice& device) const {
    return lab_.topology().port_name(port_of(device));
  }
  bool is_active(const RdmaDevice& device) const { return lab_.has_carrier(port_of(device)); }
  std::vector<Gid> gids(const RdmaDevice& device) const {
    return device.gids(id_, lab_.scenario());
  }
  Bytes active_mtu() const { return lab_.host(id_).active_mtu; }
  // As hw_counters has them.
  std::vector<std::pair<std::string_view, int64_t>> counters(const RdmaDevice& device) const;

 private:
  Lab& lab_;
  NodeId id_;
};

}  // namespace rocelab
