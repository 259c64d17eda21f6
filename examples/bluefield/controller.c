/* The device side: each CNP takes a share off the rate, and sending slowly puts it back. */
#include <doca_pcc_dev.h>
#include <doca_pcc_dev_algo_access.h>
#include <doca_pcc_dev_event.h>
#include <doca_pcc_dev_services.h>

enum { FLOOR, KEPT, PARAMETERS };
enum { CUTS, COUNTERS };
enum { SLOT = 0, ONE = 1 << 16, STEP = DOCA_PCC_DEV_MAX_RATE / 64, QUIET_NS = 5000000 };

struct flow {
  uint32_t rate;
  uint32_t changed_at;
};

#define TEXT(text) sizeof(text), (uint64_t)(text)

void doca_pcc_dev_user_init(uint32_t* disable_event_bitmask) {
  static const char NAME[] = "Cut and creep";
  struct doca_pcc_dev_algo_meta_data about = {.algo_id = 0xc0,
                                              .algo_major_version = 1,
                                              .algo_desc_size = sizeof(NAME),
                                              .algo_desc_addr = (uint64_t)NAME};
  doca_pcc_dev_algo_init_metadata(0, &about, PARAMETERS, COUNTERS);
  doca_pcc_dev_algo_init_param(0, FLOOR, 1024, DOCA_PCC_DEV_MAX_RATE, 1, 1,
                               TEXT("FLOOR, the least rate"));
  doca_pcc_dev_algo_init_param(0, KEPT, ONE * 9 / 10, ONE, ONE / 2, 1,
                               TEXT("KEPT, the share that a cut leaves"));
  doca_pcc_dev_algo_init_counter(0, CUTS, UINT32_MAX, 2, TEXT("CUTS, CNPs that were acted on"));
  for (uint32_t port = 0; port < DOCA_PCC_DEV_MAX_NUM_PORTS; ++port)
    doca_pcc_dev_init_algo_slot(port, SLOT, 0, 1);
  *disable_event_bitmask = 1U << DOCA_PCC_DEV_EVNT_ROCE_ACK;
}

void doca_pcc_dev_user_algo(doca_pcc_dev_algo_ctxt_t* algo_ctxt, doca_pcc_dev_event_t* event,
                            const doca_pcc_dev_attr_t* attr, doca_pcc_dev_results_t* results) {
  if (attr->algo_slot != SLOT) {
    doca_pcc_dev_default_internal_algo(algo_ctxt, event, attr, results);
    return;
  }
  struct flow* const flow = (struct flow*)algo_ctxt;
  const uint32_t port = doca_pcc_dev_get_ev_attr(event).port_num;
  const uint32_t* const parameters = doca_pcc_dev_get_algo_params(port, SLOT);
  const uint32_t now = doca_pcc_dev_get_timestamp(event);
  if (flow->rate == 0) flow->rate = DOCA_PCC_DEV_MAX_RATE;
  if (doca_pcc_dev_get_ev_attr(event).ev_type == DOCA_PCC_DEV_EVNT_ROCE_CNP) {
    flow->rate = doca_pcc_dev_fxp_mult(parameters[KEPT], flow->rate);
    flow->changed_at = now;
    if (doca_pcc_dev_get_counters(port, SLOT)[CUTS]++ == 0)
      doca_pcc_dev_printf("first cut, to %u\n", flow->rate);
  } else if (now - flow->changed_at > QUIET_NS) {
    flow->rate += STEP;
    flow->changed_at = now;
  }
  if (flow->rate < parameters[FLOOR]) flow->rate = parameters[FLOOR];
  if (flow->rate > DOCA_PCC_DEV_MAX_RATE) flow->rate = DOCA_PCC_DEV_MAX_RATE;
  results->rate = flow->rate;
}

doca_pcc_dev_error_t doca_pcc_dev_user_set_algo_params(uint32_t port_num, uint32_t algo_slot,
                                                       uint32_t param_id_base, uint32_t param_num,
                                                       const uint32_t* new_param_values,
                                                       uint32_t* params) {
  (void)params;
  uint32_t* const all = doca_pcc_dev_get_algo_params(port_num, algo_slot);
  for (uint32_t at = 0; at < param_num; ++at) all[param_id_base + at] = new_param_values[at];
  return DOCA_PCC_DEV_STATUS_OK;
}
