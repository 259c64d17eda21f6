/* Q16.16 arithmetic, clocks and fences. */
#ifndef ROCELAB_DOCA_PCC_DEV_UTILS_H
#define ROCELAB_DOCA_PCC_DEV_UTILS_H

#include <doca_pcc_dev_common.h>
#include <dpaintrin.h>

#define doca_pcc_dev_mult(a, b) ((uint64_t)(a) * (uint64_t)(b))
#define doca_pcc_dev_fxp_mult(a, b) ((uint32_t)(doca_pcc_dev_mult(a, b) >> 16))
#define doca_pcc_dev_fxp_recip __dpa_fxp_rcp

/* How many bits it takes to write `a`. */
FORCE_INLINE uint32_t doca_pcc_dev_fls(uint32_t a) {
  return a == 0 ? 0 : 32 - (uint32_t)__builtin_clz(a);
}

/* Microseconds on the NIC's own clock, which stands still during a call. */
uint64_t doca_pcc_dev_get_timer(void);
static inline uint32_t doca_pcc_dev_get_timer_lo(void) {
  return (uint32_t)doca_pcc_dev_get_timer();
}
static inline uint64_t doca_pcc_dev_get_thread_time(void) { return doca_pcc_dev_get_timer(); }

#define doca_pcc_dev_fence_all() __dpa_thread_fence(__DPA_SYSTEM, __DPA_RW, __DPA_RW)
#define doca_pcc_dev_fence_memory() __dpa_thread_fence(__DPA_MEMORY, __DPA_RW, __DPA_RW)
#define doca_pcc_dev_fence_io() __dpa_thread_fence(__DPA_MMIO, __DPA_RW, __DPA_RW)
#define doca_pcc_dev_fence_w_r() __dpa_thread_fence(__DPA_SYSTEM, __DPA_W, __DPA_R)

#endif
