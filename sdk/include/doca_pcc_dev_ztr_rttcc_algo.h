/* A ZTR-like RTT congestion control. It has the documented entry points of NVIDIA's ZTR-RTTCC
 * library, and the same kinds of parameter and counter. NVIDIA's law is not public: this one is our
 * own, and its results say nothing about theirs. docs/ztr.md describes it.
 *
 * The variant is chosen when it is built, by defining any of ZTR_PATH_MIGRATION, ZTR_RX_RATE,
 * ZTR_MULTIPATH, ZTR_CREDITS and ZTR_WINDOW_PROBELESS. */
#ifndef ROCELAB_DOCA_PCC_DEV_ZTR_RTTCC_ALGO_H
#define ROCELAB_DOCA_PCC_DEV_ZTR_RTTCC_ALGO_H

#include <doca_pcc_dev.h>

/* Seeing this, rocelab builds the library with the program. */
enum { ROCELAB_ZTR_RTTCC_LIBRARY = 1 };

/* From doca_pcc_dev_user_init, before the slots. Fails if the index is taken or out of range. */
doca_pcc_dev_error_t doca_pcc_dev_ztr_rttcc_init(uint32_t algo_idx);

/* From doca_pcc_dev_user_algo. Fails, and does nothing, for a slot that has another algorithm. */
doca_pcc_dev_error_t doca_pcc_dev_ztr_rttcc_algo(doca_pcc_dev_algo_ctxt_t* algo_ctxt,
                                                 doca_pcc_dev_event_t* event,
                                                 const doca_pcc_dev_attr_t* attr,
                                                 doca_pcc_dev_results_t* results);

/* From doca_pcc_dev_user_set_algo_params. Sets all the values, or fails and sets none. */
doca_pcc_dev_error_t doca_pcc_dev_set_ztr_rttcc_params(uint32_t port_num, uint32_t algo_slot,
                                                       uint32_t param_id_base, uint32_t param_num,
                                                       const uint32_t* new_param_values,
                                                       uint32_t* params);

uint32_t doca_pcc_dev_ztr_rttcc_get_param_num(void);
uint32_t doca_pcc_dev_ztr_rttcc_get_counter_num(void);
uint32_t doca_pcc_dev_ztr_rttcc_get_num_of_histograms(void);

#endif
