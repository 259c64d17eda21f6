#ifndef ROCELAB_RTE_FLOW_H
#define ROCELAB_RTE_FLOW_H

#include <rte_ethdev.h>

ROCELAB_BEGIN_C

struct rte_flow_error {
  int type;
  const void* cause;
  const char* message;
};

/* Every port is isolated already: its queues get only what a pipe sends them. */
int rte_flow_isolate(uint16_t port, int is_isolated, struct rte_flow_error* error);

ROCELAB_END_C

#endif
