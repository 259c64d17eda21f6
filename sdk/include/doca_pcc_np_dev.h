/* rocelab's DOCA PCC device API, for a notification point: a program that answers probes. */
#ifndef ROCELAB_DOCA_PCC_NP_DEV_H
#define ROCELAB_DOCA_PCC_NP_DEV_H

#include <doca_pcc_dev_services.h>
#include <doca_pcc_dev_utils.h>

/* Opaque on a card: use the getters. */
struct doca_pcc_np_dev_request_packet {
  uint8_t* rocelab_frame;
  uint32_t rocelab_size;
  uint32_t rocelab_payload_offset;
  uint32_t rocelab_arrival_ns;
  uint8_t rocelab_port;
};

struct doca_pcc_np_dev_response_packet {
  size_t size;
  uint8_t* data; /* Twelve bytes, zeroed, which reach the sender as its RTT event's raw data. */
  struct doca_pcc_np_dev_request_packet* in;
  uint8_t rocelab_dscp;
};

/* The program defines this. A probe for which it fails is not answered. */
doca_pcc_dev_error_t doca_pcc_dev_np_user_packet_handler(
    struct doca_pcc_np_dev_request_packet* in, struct doca_pcc_np_dev_response_packet* out);

/* The frame is untagged Ethernet, then IPv4 with no options, then UDP. */
enum { ROCELAB_NP_TTL_OFFSET = 22, ROCELAB_NP_L4_OFFSET = 34, ROCELAB_NP_RESPONSE_SIZE = 12 };

#define ROCELAB_NP_GETTER(type, name, value)                                                      \
  FORCE_INLINE type doca_pcc_np_dev_get_##name(const struct doca_pcc_np_dev_request_packet* in) { \
    (void)in;                                                                                     \
    return (value);                                                                               \
  }

ROCELAB_NP_GETTER(uint8_t*, raw_packet, in->rocelab_frame)
ROCELAB_NP_GETTER(size_t, raw_packet_size, in->rocelab_size)
ROCELAB_NP_GETTER(uint8_t*, l4_header, in->rocelab_frame + ROCELAB_NP_L4_OFFSET)
ROCELAB_NP_GETTER(size_t, l4_size, in->rocelab_size - ROCELAB_NP_L4_OFFSET)
/* Its first word is the sender's timestamp, big-endian. */
ROCELAB_NP_GETTER(uint8_t*, payload, in->rocelab_frame + in->rocelab_payload_offset)
ROCELAB_NP_GETTER(size_t, payload_size, in->rocelab_size - in->rocelab_payload_offset)
ROCELAB_NP_GETTER(uint8_t, port_num, in->rocelab_port)
ROCELAB_NP_GETTER(uint8_t, plane_num, 0)
ROCELAB_NP_GETTER(uint8_t, l3_ttl, in->rocelab_frame[ROCELAB_NP_TTL_OFFSET])
ROCELAB_NP_GETTER(uint8_t, packet_probe_type_slot, 0)
ROCELAB_NP_GETTER(uint32_t, t2_ns, in->rocelab_arrival_ns & 0x3fffffffU)

#undef ROCELAB_NP_GETTER

FORCE_INLINE void doca_pcc_np_dev_get_vlan_tci(const struct doca_pcc_np_dev_request_packet* in,
                                               uint8_t* present, uint16_t* tci) {
  (void)in;
  *present = 0;
  *tci = 0;
}

FORCE_INLINE size_t
doca_pcc_np_dev_get_max_response_size(const struct doca_pcc_np_dev_response_packet* out) {
  (void)out;
  return ROCELAB_NP_RESPONSE_SIZE;
}

FORCE_INLINE void doca_pcc_np_dev_set_response_prio(struct doca_pcc_np_dev_response_packet* out,
                                                    uint8_t dscp) {
  out->rocelab_dscp = dscp;
}

#endif
