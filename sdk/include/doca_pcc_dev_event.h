/* Reading an event. Times are nanoseconds that wrap at 32 bits. As on the card, a getter for one
 * type of event returns whatever overlaps it in another. */
#ifndef ROCELAB_DOCA_PCC_DEV_EVENT_H
#define ROCELAB_DOCA_PCC_DEV_EVENT_H

#include <doca_pcc_dev_data_structures.h>

#define ROCELAB_WORD_GETTER(name, member)                                      \
  FORCE_INLINE uint32_t doca_pcc_dev_get_##name(doca_pcc_dev_event_t* event) { \
    return __builtin_bswap32(event->member);                                   \
  }

#define ROCELAB_FIELDS_GETTER(type, name, member)                          \
  FORCE_INLINE type doca_pcc_dev_get_##name(doca_pcc_dev_event_t* event) { \
    union {                                                                \
      uint32_t word;                                                       \
      type fields;                                                         \
    } swapped = {__builtin_bswap32(event->member)};                        \
    return swapped.fields;                                                 \
  }

/* Any event. */
ROCELAB_FIELDS_GETTER(doca_pcc_dev_event_general_attr_t, ev_attr, ev_attr)
ROCELAB_WORD_GETTER(timestamp, timestamp)
ROCELAB_WORD_GETTER(flowtag, flow_tag)
ROCELAB_WORD_GETTER(sn, sn)

/* TX, ACK, NACK and CNP. */
ROCELAB_WORD_GETTER(roce_first_timestamp, ev_spec_attr.roce_tx.first_timestamp)

/* TX. */
ROCELAB_FIELDS_GETTER(doca_pcc_dev_roce_tx_cntrs_t, roce_tx_cntrs, ev_spec_attr.roce_tx.cntrs)

FORCE_INLINE uint32_t doca_pcc_dev_get_flow_qpn(doca_pcc_dev_event_t* event) {
  return __builtin_bswap32(event->ev_spec_attr.roce_tx.extra) & 0xffffffU;
}

/* ACK, NACK and CNP. */
ROCELAB_WORD_GETTER(roce_ack_first_sn, ev_spec_attr.ack_nack_cnp.first_sn)
ROCELAB_FIELDS_GETTER(doca_pcc_dev_ack_nack_cnp_extra_t, ack_nack_cnp_extra,
                      ev_spec_attr.ack_nack_cnp.extra)

/* RTT. The first is on the sender's clock, and the other two on the responder's. */
ROCELAB_WORD_GETTER(rtt_req_send_timestamp, ev_spec_attr.rtt_tstamp.req_send_timestamp)
ROCELAB_WORD_GETTER(rtt_req_recv_timestamp, ev_spec_attr.rtt_tstamp.req_recv_timestamp)
ROCELAB_WORD_GETTER(rtt_resp_send_timestamp, ev_spec_attr.rtt_tstamp.resp_send_timestamp)

FORCE_INLINE unsigned char* doca_pcc_dev_get_rtt_raw_data(doca_pcc_dev_event_t* event) {
  return (unsigned char*)&event->ev_spec_attr.rtt_tstamp;
}

FORCE_INLINE size_t doca_pcc_dev_get_rtt_raw_data_size(doca_pcc_dev_event_t* event) {
  return sizeof(event->ev_spec_attr.rtt_tstamp);
}

#undef ROCELAB_WORD_GETTER
#undef ROCELAB_FIELDS_GETTER

#endif
