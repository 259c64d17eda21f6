/* What the library's two files share: its variant, parameters and counters. */
#ifndef ROCELAB_ZTR_SETUP_H
#define ROCELAB_ZTR_SETUP_H

#include <doca_pcc_dev_algo_access.h>
#include <doca_pcc_dev_ztr_rttcc_algo.h>
#include <rocelab_pcc_ext.h>
#include <stdbool.h>

/* As values, so that every variant's code is compiled and checked in every build. */
enum {
#ifdef ZTR_PATH_MIGRATION
  MIGRATES = 1,
#else
  MIGRATES = 0,
#endif
#ifdef ZTR_RX_RATE
  HEEDS_RX_RATE = 1,
#else
  HEEDS_RX_RATE = 0,
#endif
#ifdef ZTR_MULTIPATH
  SPRAYS = 1,
#else
  SPRAYS = 0,
#endif
#ifdef ZTR_CREDITS
  USES_CREDITS = 1,
#else
  USES_CREDITS = 0,
#endif
#ifdef ZTR_WINDOW_PROBELESS
  WINDOWED = 1
#else
  WINDOWED = 0
#endif
};

enum { ONE = 1 << 16, FULL_RATE = DOCA_PCC_DEV_MAX_RATE, RTT_HISTOGRAM = 0 };

/* The first 14 are in the order of NVIDIA's published profiles. */
enum {
  BW_G,
  ALPHA,
  MAX_DEC,
  MAX_INC,
  AI,
  HAI,
  HAI_PERIOD,
  THRESHOLD,
  MAX_DELAY,
  FIRST_CONGESTION_RATE,
  DELAY_ONLY,
  CNP_VALID,
  TX_DEC,
  FIXED_RATE,
  RTT_TIMEOUT,
  MIN_RATE,
  DAMPING,
  MIGRATION_PERIOD,
  PARAM_COUNT
};

enum {
  EVENTS,
  CNPS,
  NACKS,
  AI_STEPS,
  HAI_STEPS,
  DECREASES,
  HYPER_DECREASES,
  TX_DECREASES,
  RTT_MIN,
  RTT_MAX,
  RTT_SUM_US,
  RTT_SAMPLES,
  RTT_INVALID,
  RATE_MIN,
  RATE_MAX,
  EMPTY_RTT,
  RTT_TIMEOUTS,
  MIGRATIONS,
  RX_RATE_JUMPS,
  COUNTER_COUNT
};

bool ztr_owns_slot(uint32_t port, uint32_t slot);

#endif
