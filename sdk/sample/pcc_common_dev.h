/* Stands in for the helper header of this name in NVIDIA's samples, if a folder has none. */
#ifndef ROCELAB_SAMPLE_PCC_COMMON_DEV_H
#define ROCELAB_SAMPLE_PCC_COMMON_DEV_H

#include <doca_pcc_dev_utils.h>

#include "utils.h"

#ifndef __unused
#define __unused __attribute__((unused))
#endif

#define UDP_HDR_SIZE 8

struct bytes_ts_t {
  uint32_t bytes;
  uint32_t ts;
};

/* How far a 32-bit counter has moved. Unsigned subtraction already allows for one wrap. */
FORCE_INLINE uint32_t diff_with_wrap32(uint32_t later, uint32_t earlier) { return later - earlier; }

#endif
