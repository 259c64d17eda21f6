/* Declares the algorithm, and sets its parameters. */
#include "ztr_setup.h"

enum {
  ALGO_ID = 0x7a74,
  WRITABLE = 1,
  READ_AND_CLEAR = 2,
  LONGEST_DESCRIPTION = 96,
  SECOND = 1000000000
};

static const struct {
  uint32_t fallback, least, most;
  char description[LONGEST_DESCRIPTION];
} PARAMETERS[PARAM_COUNT] = {
    [BW_G] = {0, 0, 6400, "BW_G, the port's Gb/s; 0 asks the port"},
    [ALPHA] = {6553, 0, ONE, "ALPHA, gain on the delay's error, out of 65536"},
    [MAX_DEC] = {63570, 1, ONE, "MAX_DEC, least share kept by a decrease, out of 65536"},
    [MAX_INC] = {69468, ONE, 2 * ONE, "MAX_INC, largest factor of an increase, out of 65536"},
    [AI] = {96, 0, FULL_RATE, "AI, rate added for each sample"},
    [HAI] = {1700, 0, FULL_RATE, "HAI, rate added instead after a quiet period"},
    [HAI_PERIOD] = {200000, 0, SECOND, "HAI_PERIOD, ns without a decrease that are quiet"},
    [THRESHOLD] = {13000, 1000, SECOND / 100, "CONGESTION_DELAY_THRESHOLD, target ns at line rate"},
    [MAX_DELAY] = {250000, 1000, SECOND, "MAX_DELAY, ns past which the rate is halved"},
    [FIRST_CONGESTION_RATE] = {FULL_RATE / 2, 1, FULL_RATE,
                               "RATE_ON_FIRST_CONGESTION, most rate after the first decrease"},
    [DELAY_ONLY] = {0, 0, 1, "DELAY_ONLY, 1 ignores CNPs and NACKs"},
    [CNP_VALID] = {1, 0, 1, "CNP_VALID, 0 ignores CNPs"},
    [TX_DEC] = {1, 0, 1, "TX_DEC, 1 slows down while a probe is overdue"},
    [FIXED_RATE] = {0, 0, FULL_RATE, "FIXED_RATE, if not 0 the only rate"},
    [RTT_TIMEOUT] = {500000, 1000, SECOND,
                     "RTT_TIMEOUT_THRESHOLD, ns until a probe counts as lost"},
    [MIN_RATE] = {512, 1, FULL_RATE, "MIN_RATE, the floor"},
    [DAMPING] = {6, 0, 64, "DAMPING, samples that the delay's trend is carried ahead"},
    [MIGRATION_PERIOD] = {200000, 1000, SECOND,
                          "MIGRATION_PERIOD, ns of congestion before a change of path"},
};

static const char COUNTERS[COUNTER_COUNT][LONGEST_DESCRIPTION] = {
    [EVENTS] = "EVENTS, handled",
    [CNPS] = "CNPS, handled",
    [NACKS] = "NACKS, handled",
    [AI_STEPS] = "AI_STEPS, additive increases",
    [HAI_STEPS] = "HAI_STEPS, hyper increases",
    [DECREASES] = "DECREASES, ordinary ones",
    [HYPER_DECREASES] = "HYPER_DECREASES, halvings",
    [TX_DECREASES] = "TX_DECREASES, while a probe was overdue",
    [RTT_MIN] = "RTT_MIN, ns",
    [RTT_MAX] = "RTT_MAX, ns",
    [RTT_SUM_US] = "RTT_SUM_US, of all samples",
    [RTT_SAMPLES] = "RTT_SAMPLES, valid ones",
    [RTT_INVALID] = "RTT_INVALID, samples ignored",
    [RATE_MIN] = "RATE_MIN, lowest rate set",
    [RATE_MAX] = "RATE_MAX, highest rate set",
    [EMPTY_RTT] = "EMPTY_RTT, samples that found the path empty",
    [RTT_TIMEOUTS] = "RTT_TIMEOUTS, probes given up on",
    [MIGRATIONS] = "MIGRATIONS, changes of path",
    [RX_RATE_JUMPS] = "RX_RATE_JUMPS, increases into the receiver's spare rate",
};

static uint32_t own_indices;

bool ztr_owns_slot(uint32_t port, uint32_t slot) {
  const uint32_t index = doca_pcc_dev_get_algo_index(port, slot);
  return index < DOCA_PCC_DEV_MAX_NUM_ALGOS && (own_indices >> index & 1) != 0;
}

doca_pcc_dev_error_t doca_pcc_dev_ztr_rttcc_init(uint32_t algo_idx) {
  static const char name[] = "ZTR-like RTT congestion control";
  const struct doca_pcc_dev_algo_meta_data about = {ALGO_ID, 1, 0, sizeof(name), (uint64_t)name};
  if (doca_pcc_dev_algo_init_metadata(algo_idx, &about, PARAM_COUNT, COUNTER_COUNT) !=
      DOCA_PCC_DEV_STATUS_OK) {
    return DOCA_PCC_DEV_STATUS_FAIL;
  }
  own_indices |= 1U << algo_idx;

  for (uint32_t id = 0; id < PARAM_COUNT; ++id) {
    doca_pcc_dev_algo_init_param(algo_idx, id, PARAMETERS[id].fallback, PARAMETERS[id].most,
                                 PARAMETERS[id].least, WRITABLE, LONGEST_DESCRIPTION,
                                 (uint64_t)PARAMETERS[id].description);
  }
  for (uint32_t id = 0; id < COUNTER_COUNT; ++id) {
    doca_pcc_dev_algo_init_counter(algo_idx, id, UINT32_MAX, READ_AND_CLEAR, LONGEST_DESCRIPTION,
                                   (uint64_t)COUNTERS[id]);
  }
  doca_pcc_dev_set_counter_type(algo_idx, RTT_MIN, DOCA_PCC_DEV_COUNTER_TYPE_MIN);
  doca_pcc_dev_set_counter_type(algo_idx, RATE_MIN, DOCA_PCC_DEV_COUNTER_TYPE_MIN);
  doca_pcc_dev_set_counter_type(algo_idx, RTT_MAX, DOCA_PCC_DEV_COUNTER_TYPE_MAX);
  doca_pcc_dev_set_counter_type(algo_idx, RATE_MAX, DOCA_PCC_DEV_COUNTER_TYPE_MAX);
  static const char histogram[] = "RTT_NS";
  const uint32_t first_bound = 4000;
  doca_pcc_dev_histogram_init(RTT_HISTOGRAM, DOCA_PCC_DEV_HISTOGRAM_MODE_EXPONENTIAL, 12,
                              &first_bound, sizeof(histogram), (uint64_t)histogram);

  const uint32_t features =
      (MIGRATES ? ROCELAB_PCC_SELECTIVE_REPEAT : 0) | (SPRAYS ? ROCELAB_PCC_SPRAY : 0) |
      (USES_CREDITS ? ROCELAB_PCC_CREDITS : 0) | (WINDOWED ? ROCELAB_PCC_ACK_RTT : 0);
  if (features != 0) rocelab_pcc_use(features);
  return DOCA_PCC_DEV_STATUS_OK;
}

doca_pcc_dev_error_t doca_pcc_dev_set_ztr_rttcc_params(uint32_t port_num, uint32_t algo_slot,
                                                       uint32_t param_id_base, uint32_t param_num,
                                                       const uint32_t* new_param_values,
                                                       uint32_t* params) {
  if (!ztr_owns_slot(port_num, algo_slot) || new_param_values == NULL || params == NULL ||
      param_id_base >= PARAM_COUNT || param_num > PARAM_COUNT - param_id_base) {
    return DOCA_PCC_DEV_STATUS_FAIL;
  }
  for (uint32_t i = 0; i < param_num; ++i) {
    const uint32_t id = param_id_base + i;
    if (new_param_values[i] < PARAMETERS[id].least || new_param_values[i] > PARAMETERS[id].most)
      return DOCA_PCC_DEV_STATUS_FAIL;
  }
  /* Callers disagree on where `params` points, so the slot's own array is asked for. */
  uint32_t* live = doca_pcc_dev_get_algo_params(port_num, algo_slot);
  for (uint32_t i = 0; i < param_num; ++i) live[param_id_base + i] = new_param_values[i];
  return DOCA_PCC_DEV_STATUS_OK;
}

uint32_t doca_pcc_dev_ztr_rttcc_get_param_num(void) { return PARAM_COUNT; }
uint32_t doca_pcc_dev_ztr_rttcc_get_counter_num(void) { return COUNTER_COUNT; }
uint32_t doca_pcc_dev_ztr_rttcc_get_num_of_histograms(void) { return 1; }
