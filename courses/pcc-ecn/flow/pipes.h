#ifndef PIPES_H
#define PIPES_H

#include <doca_flow.h>

enum { WIRE = 0, HOST = 1 };

struct counters {
  struct doca_flow_pipe_entry* marked;
  struct doca_flow_pipe_entry* passed;
};

/* Marks one frame from the wire in `one_in`, which is a power of two. With `copies`, each of them
 * also goes to receive queue 0. */
struct counters build_pipes(struct doca_flow_port* port, uint32_t one_in, bool copies);

#endif
