/* Histograms, and the declarations of late DOCA releases. Only their names are public, so the
 * arguments here are our own reading. doca_pcc_dev_algo_access.h includes this. */
#ifndef ROCELAB_DOCA_PCC_DEV_HISTOGRAMS_H
#define ROCELAB_DOCA_PCC_DEV_HISTOGRAMS_H

#include <doca_pcc_dev_common.h>

#define DOCA_PCC_DEV_HISTOGRAM_MAX_BINS 32
#define DOCA_PCC_DEV_MIN_NUM_COUNTER_GROUP 1
#define DOCA_PCC_DEV_DEFAULT_NUM_COUNTER_GROUP 2
#define DOCA_PCC_DEV_MAX_NUM_COUNTER_GROUP 15

enum {
  DOCA_PCC_DEV_HISTOGRAM_MODE_LINEAR,      /* Bin n ends at (n + 1) times bounds[0]. */
  DOCA_PCC_DEV_HISTOGRAM_MODE_EXPONENTIAL, /* Bin n ends at 2^n times bounds[0]. */
  DOCA_PCC_DEV_HISTOGRAM_MODE_FREE         /* Bin n ends at bounds[n]. */
};

/* A histogram starts enabled. Its last bin has no end. The results sum each over the NICs. */
doca_pcc_dev_error_t doca_pcc_dev_histogram_init(uint32_t hist_id, uint32_t mode, uint32_t num_bins,
                                                 const uint32_t* bounds, uint32_t desc_size,
                                                 uint64_t desc_addr);
doca_pcc_dev_error_t doca_pcc_dev_histogram_update(uint32_t hist_id, uint32_t value);
doca_pcc_dev_error_t doca_pcc_dev_histogram_clear(uint32_t hist_id);
doca_pcc_dev_error_t doca_pcc_dev_histogram_enable(uint32_t hist_id);
doca_pcc_dev_error_t doca_pcc_dev_histogram_disable(uint32_t hist_id);
const char* doca_pcc_dev_histogram_get_description(uint32_t hist_id);

/* How a counter's values from several NICs are combined. A minimum ignores zeros. */
enum {
  DOCA_PCC_DEV_COUNTER_TYPE_SUM,
  DOCA_PCC_DEV_COUNTER_TYPE_MIN,
  DOCA_PCC_DEV_COUNTER_TYPE_MAX
};
doca_pcc_dev_error_t doca_pcc_dev_set_counter_type(uint32_t algo_idx, uint32_t counter_id,
                                                   uint32_t type);

/* These budget the card's memory and threads. Here there is no budget, so any arguments will do. */
FORCE_INLINE doca_pcc_dev_error_t rocelab_pcc_accept(void) { return DOCA_PCC_DEV_STATUS_OK; }
#define doca_pcc_dev_declare_algo(...) rocelab_pcc_accept()
#define doca_pcc_dev_declare_slot_algo(...) rocelab_pcc_accept()
#define doca_pcc_dev_declare_num_counter_groups(...) rocelab_pcc_accept()
#define doca_pcc_dev_declare_num_of_histograms(...) rocelab_pcc_accept()
#define doca_pcc_dev_declare_threads_per_counter_set(...) rocelab_pcc_accept()
#define doca_pcc_dev_set_slot_counter_group(...) rocelab_pcc_accept()
#define doca_pcc_dev_algo_register_hist_ids(...) rocelab_pcc_accept()
#define doca_pcc_dev_get_max_threads_per_counter_set(...) 1U
#define doca_pcc_dev_get_counter_sum_limit(...) UINT32_MAX

#endif
