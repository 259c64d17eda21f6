/* What the files of the DOCA Flow library share.
 *
 * The handle of a port, a pipe or an entry is its number in the lab, and points nowhere. So one
 * that is used after its end gets an error. */
#ifndef ROCELAB_FLOW_H
#define ROCELAB_FLOW_H

#include <doca_flow.h>

#include "device.h"

struct doca_flow_cfg {
  uint16_t queues;
  uint32_t mirrors;
  bool is_switch;
  doca_flow_entry_process_cb on_entry;
};

/* Null outside doca_flow_init and doca_flow_destroy. */
const struct doca_flow_cfg* rocelab_flow_settings(void);

static inline size_t number_of(const void* handle) { return (uintptr_t)handle; }
static inline size_t port_number(const void* port) { return number_of(port) - 1; }

/* A call that is written piece by piece. */
struct call {
  FILE* text;
  char* line;
  size_t size;
};

doca_error_t rocelab_flow_begin(struct call* call);
/* Sends it. `handle`, unless it is null, gets the number that the lab returns. */
doca_error_t rocelab_flow_finish(struct call* call, void* handle);

/* Each adds to a call. The first is for a pipe, and its mask may be null. The second is for an
 * entry. */
void rocelab_flow_put_template(FILE* out, const char* prefix, const struct doca_flow_match* value,
                               const struct doca_flow_match* mask);
void rocelab_flow_put_values(FILE* out, const char* prefix, const struct doca_flow_match* value);
void rocelab_flow_put_forward(FILE* out, const char* key, const struct doca_flow_fwd* fwd);
/* Actions have a match's fields, or some of them. */
struct doca_flow_match rocelab_flow_fields_of(const struct doca_flow_actions* actions);

#endif
