/* Q16.16 arithmetic, clocks and fences. The precision of the card's reciprocal, logarithm and power
 * is not public: ours are exact, truncate, and saturate. */
#ifndef ROCELAB_DOCA_PCC_DEV_UTILS_H
#define ROCELAB_DOCA_PCC_DEV_UTILS_H

#include <doca_pcc_dev_common.h>

#define doca_pcc_dev_mult(a, b) ((uint64_t)(a) * (uint64_t)(b))
#define doca_pcc_dev_fxp_mult(a, b) ((uint32_t)(doca_pcc_dev_mult(a, b) >> 16))

FORCE_INLINE uint32_t doca_pcc_dev_fxp_recip(uint32_t a) {
  return a <= 1 ? UINT32_MAX : (uint32_t)((UINT64_C(1) << 32) / a);
}

int32_t doca_pcc_dev_fxp_log2(uint32_t a);
uint32_t doca_pcc_dev_fxp_power2(int32_t a);

/* How many bits it takes to write `a`. */
FORCE_INLINE uint32_t doca_pcc_dev_fls(uint32_t a) {
  return a == 0 ? 0 : 32 - (uint32_t)__builtin_clz(a);
}

/* Microseconds of simulated time, which stands still during a call. */
uint64_t doca_pcc_dev_get_timer(void);
#define doca_pcc_dev_get_timer_lo() ((uint32_t)doca_pcc_dev_get_timer())
#define doca_pcc_dev_get_thread_time() doca_pcc_dev_get_timer()

/* A NIC's handlers run one at a time here, so there is nothing to order. */
#define doca_pcc_dev_fence_all() ((void)0)
#define doca_pcc_dev_fence_memory() ((void)0)
#define doca_pcc_dev_fence_io() ((void)0)
#define doca_pcc_dev_fence_w_r() ((void)0)

#endif
