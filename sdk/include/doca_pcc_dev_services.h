/* Output to the host. */
#ifndef ROCELAB_DOCA_PCC_DEV_SERVICES_H
#define ROCELAB_DOCA_PCC_DEV_SERVICES_H

#include <doca_pcc_dev_common.h>

/* Both go to the run's controller log. A trace appears as its format id and arguments. */
void doca_pcc_dev_printf(const char* format, ...) __attribute__((format(printf, 1, 2)));
void doca_pcc_dev_trace_5(int format_id, uint64_t arg1, uint64_t arg2, uint64_t arg3, uint64_t arg4,
                          uint64_t arg5);

/* Nothing is buffered. */
FORCE_INLINE void doca_pcc_dev_trace_flush(void) {}

FORCE_INLINE unsigned int doca_pcc_dev_thread_rank(void) { return 0; }

#endif
