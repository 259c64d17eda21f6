/* As much of DPDK as a DOCA Flow program needs to start. Its functions fail with a negative number.
 */
#ifndef ROCELAB_RTE_EAL_H
#define ROCELAB_RTE_EAL_H

#include <doca_types.h>
#include <errno.h>

ROCELAB_BEGIN_C

/* Fails if another process on the card has the same --file-prefix. Other flags have no effect. */
int rte_eal_init(int argc, char** argv);
int rte_eal_cleanup(void);

static inline unsigned rte_socket_id(void) { return 0; }

ROCELAB_END_C

#endif
