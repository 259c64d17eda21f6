#include "lab/host/rdma_host.h"

#include <algorithm>

namespace rocelab {

RdmaDevice* RdmaHost::find(std::string_view name) const {
  const auto found =
      name.empty() ? devices().begin() : std::ranges::find(devices(), name, &RdmaDevice::name);
  return found == devices().end() ? nullptr : &*found;
}

std::string RdmaHost::names() const {
  return fmt::format("{}", fmt::join(names_of(devices()), ", "));
}

std::vector<std::pair<std::string_view, int64_t>> RdmaHost::counters(
    const RdmaDevice& device) const {
  const NicCounters& nic = lab_.fabric().host(id_).counters(device.port);
  return {{"rx_write_requests", nic.rx_write_requests},
          {"rx_read_requests", nic.rx_read_requests},
          {"out_of_sequence", nic.out_of_sequence},
          {"duplicate_request", nic.duplicate_request},
          {"packet_seq_err", nic.packet_seq_err},
          {"implied_nak_seq_err", nic.implied_nak_seq_err},
          {"local_ack_timeout_err", nic.local_ack_timeout_err},
          {"req_transport_retries_exceeded", nic.req_transport_retries_exceeded},
          {"roce_adp_retrans", nic.roce_adp_retrans},
          {"rp_cnp_ignored", nic.rp_cnp_ignored},
          {"rp_cnp_handled", nic.rp_cnp_handled},
          {"np_ecn_marked_roce_packets", nic.np_ecn_marked_roce_packets},
          {"np_cnp_sent", nic.np_cnp_sent}};
}

}  // namespace rocelab
