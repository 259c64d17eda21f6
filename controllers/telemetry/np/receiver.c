/* The receiver's half: it reads the record that each switch added to the probe, and reports the
 * longest queue. */
#include <doca_pcc_np_dev.h>

#include "../answer.h"

enum {
  UDP_HEADER = 8,
  IFA_HEADER = 4,
  LENGTH_FIELD = 3,
  RECORD = 32,
  QUEUE_IN_BYTES = 0x8000,
  CELL = 256
};

static uint32_t big_endian_16(const uint8_t* bytes) { return (uint32_t)bytes[0] << 8 | bytes[1]; }

/* Switches give it in one of two ways. */
static uint32_t queue_of(const uint8_t* record) {
  const uint32_t low = big_endian_16(record + 22);
  return big_endian_16(record + 8) == QUEUE_IN_BYTES ? big_endian_16(record + 10) << 16 | low
                                                     : low * CELL;
}

doca_pcc_dev_error_t doca_pcc_dev_np_user_packet_handler(
    struct doca_pcc_np_dev_request_packet* in, struct doca_pcc_np_dev_response_packet* out) {
  const uint8_t* header = doca_pcc_np_dev_get_l4_header(in) + UDP_HEADER;
  struct answer* answer = (struct answer*)out->data;
  __builtin_memcpy(&answer->sent_at, doca_pcc_np_dev_get_payload(in), sizeof(answer->sent_at));
  answer->queue_bytes = 0;
  answer->hops = header[LENGTH_FIELD] * 4U / RECORD;
  for (size_t hop = 0; hop < answer->hops; ++hop) {
    const uint32_t queue = queue_of(header + IFA_HEADER + hop * RECORD);
    if (queue > answer->queue_bytes) answer->queue_bytes = queue;
  }
  return DOCA_PCC_DEV_STATUS_OK;
}
