/* The least program that runs the ZTR-like library on slot 0. It is what `--cc ztr` builds. */
#include <doca_pcc_dev.h>
#include <doca_pcc_dev_algo_access.h>
#include <doca_pcc_dev_ztr_rttcc_algo.h>

enum { ALGO_INDEX = 0, ALGO_SLOT = 0, ENABLED = 1 };

void doca_pcc_dev_user_init(uint32_t* disable_event_bitmask) {
  doca_pcc_dev_ztr_rttcc_init(ALGO_INDEX);
  for (uint32_t port = 0; port < DOCA_PCC_DEV_MAX_NUM_PORTS; ++port) {
    doca_pcc_dev_init_algo_slot(port, ALGO_SLOT, ALGO_INDEX, ENABLED);
  }
#ifdef ZTR_WINDOW_PROBELESS
  *disable_event_bitmask = 0;
#else
  *disable_event_bitmask = 1U << DOCA_PCC_DEV_EVNT_ROCE_ACK;
#endif
}

void doca_pcc_dev_user_algo(doca_pcc_dev_algo_ctxt_t* algo_ctxt, doca_pcc_dev_event_t* event,
                            const doca_pcc_dev_attr_t* attr, doca_pcc_dev_results_t* results) {
  if (doca_pcc_dev_ztr_rttcc_algo(algo_ctxt, event, attr, results) != DOCA_PCC_DEV_STATUS_OK) {
    doca_pcc_dev_default_internal_algo(algo_ctxt, event, attr, results);
  }
}

doca_pcc_dev_error_t doca_pcc_dev_user_set_algo_params(uint32_t port_num, uint32_t algo_slot,
                                                       uint32_t param_id_base, uint32_t param_num,
                                                       const uint32_t* new_param_values,
                                                       uint32_t* params) {
  return doca_pcc_dev_set_ztr_rttcc_params(port_num, algo_slot, param_id_base, param_num,
                                           new_param_values, params);
}
