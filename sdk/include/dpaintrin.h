/* The DPA's intrinsics. The precision of its reciprocal, logarithm and power is not public: ours
 * are exact Q16.16, truncate, and saturate. */
#ifndef ROCELAB_DPAINTRIN_H
#define ROCELAB_DPAINTRIN_H

#include <doca_pcc_dev_common.h>

enum { __DPA_SYSTEM, __DPA_MEMORY, __DPA_MMIO, __DPA_HEAP };
enum { __DPA_R = 1, __DPA_W = 2, __DPA_RW = 3 };

/* A NIC's handlers run one at a time here, so there is nothing to order. */
#define __dpa_thread_fence(space, before, after) ((void)(space), (void)(before), (void)(after))

FORCE_INLINE uint32_t __dpa_fxp_rcp(uint32_t a) {
  return a <= 1 ? UINT32_MAX : (uint32_t)((UINT64_C(1) << 32) / a);
}

int32_t doca_pcc_dev_fxp_log2(uint32_t a);
uint32_t doca_pcc_dev_fxp_power2(int32_t a);
#define __dpa_fxp_log2 doca_pcc_dev_fxp_log2
#define __dpa_fxp_pow2 doca_pcc_dev_fxp_power2

#endif
