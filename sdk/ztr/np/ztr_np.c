/* The receiver's half of the RX-rate variants. It answers with three big-endian words: the probe's
 * own timestamp, the bytes that its port has received, and its clock. */
#include <doca_pcc_np_dev.h>

static uint32_t counter_ids[DOCA_PCC_DEV_MAX_NUM_PORTS];
static uint32_t rx_bytes[DOCA_PCC_DEV_MAX_NUM_PORTS];

void doca_pcc_dev_user_port_info_changed(uint32_t portid) {
  counter_ids[portid] =
      DOCA_PCC_DEV_GET_PORT_COUNTER_ID(portid, DOCA_PCC_DEV_NIC_COUNTER_TYPE_RX_BYTES, 0);
  doca_pcc_dev_nic_counters_config(counter_ids, portid + 1, rx_bytes);
}

doca_pcc_dev_error_t doca_pcc_dev_np_user_packet_handler(
    struct doca_pcc_np_dev_request_packet* in, struct doca_pcc_np_dev_response_packet* out) {
  doca_pcc_dev_nic_counters_sample();
  uint32_t* answer = (uint32_t*)out->data;
  __builtin_memcpy(&answer[0], doca_pcc_np_dev_get_payload(in), sizeof(answer[0]));
  answer[1] = __builtin_bswap32(rx_bytes[doca_pcc_np_dev_get_port_num(in)]);
  answer[2] = __builtin_bswap32(doca_pcc_np_dev_get_t2_ns(in));
  return DOCA_PCC_DEV_STATUS_OK;
}
