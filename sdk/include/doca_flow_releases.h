/* The calls of doca_flow.h that differ between releases. Programs define the missing ones for
 * themselves, so those must stay missing. */
#ifndef ROCELAB_DOCA_FLOW_RELEASES_H
#define ROCELAB_DOCA_FLOW_RELEASES_H

struct rocelab_flow_entry {
  uint16_t queue;
  struct doca_flow_pipe* pipe;
  const struct doca_flow_match* match;
  int64_t index; /* In a hash pipe, and otherwise -1. */
  uint8_t action;
  const struct doca_flow_actions* actions;
  const struct doca_flow_monitor* monitor;
  const struct doca_flow_fwd* fwd;
  bool waits;
  void* context;
};

doca_error_t rocelab_flow_add_entry(const struct rocelab_flow_entry* wanted,
                                    struct doca_flow_pipe_entry** entry);

#define ROCELAB_FLOW_WAITS(flags)                                                       \
  (((flags) & (ROCELAB_DOCA_FROM(3, 3) ? (uint32_t)DOCA_FLOW_ENTRY_FLAGS_WAIT_FOR_BATCH \
                                       : (uint32_t)DOCA_FLOW_WAIT_FOR_BATCH)) != 0)

/* 3.2 added an action's index to this. 3.3 gave that form a new name, so this is the old one there.
 */
static inline doca_error_t doca_flow_pipe_add_entry(uint16_t queue, struct doca_flow_pipe* pipe,
                                                    const struct doca_flow_match* match,
#if ROCELAB_DOCA_FROM(3, 2) && !ROCELAB_DOCA_FROM(3, 3)
                                                    uint8_t action,
#endif
                                                    const struct doca_flow_actions* actions,
                                                    const struct doca_flow_monitor* monitor,
                                                    const struct doca_flow_fwd* fwd, uint32_t flags,
                                                    void* context,
                                                    struct doca_flow_pipe_entry** entry) {
#if !ROCELAB_DOCA_FROM(3, 2) || ROCELAB_DOCA_FROM(3, 3)
  const uint8_t action = actions != NULL ? actions->action_idx : 0;
#endif
  const struct rocelab_flow_entry wanted = {
      queue,  pipe, match, -1, action, actions, monitor, fwd, flags == DOCA_FLOW_WAIT_FOR_BATCH,
      context};
  return rocelab_flow_add_entry(&wanted, entry);
}

#if ROCELAB_DOCA_FROM(3, 2) || !ROCELAB_DOCA_FROM(3, 0)
static inline doca_error_t doca_flow_pipe_basic_add_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, const struct doca_flow_match* match,
    uint8_t action, const struct doca_flow_actions* actions,
    const struct doca_flow_monitor* monitor, const struct doca_flow_fwd* fwd, uint32_t flags,
    void* context, struct doca_flow_pipe_entry** entry) {
  const struct rocelab_flow_entry wanted = {
      queue,   pipe,   match,
      -1,      action, actions,
      monitor, fwd,    flags == DOCA_FLOW_ENTRY_FLAGS_WAIT_FOR_BATCH,
      context};
  return rocelab_flow_add_entry(&wanted, entry);
}
#endif

static inline doca_error_t doca_flow_pipe_hash_add_entry(
    uint16_t queue, struct doca_flow_pipe* pipe, uint32_t index,
#if ROCELAB_DOCA_FROM(3, 2)
    uint8_t action,
#endif
    const struct doca_flow_actions* actions, const struct doca_flow_monitor* monitor,
    const struct doca_flow_fwd* fwd, uint32_t flags, void* context,
    struct doca_flow_pipe_entry** entry) {
#if !ROCELAB_DOCA_FROM(3, 2)
  const uint8_t action = actions != NULL ? actions->action_idx : 0;
#endif
  const struct rocelab_flow_entry wanted = {
      queue, pipe, NULL, index, action, actions, monitor, fwd, ROCELAB_FLOW_WAITS(flags), context};
  return rocelab_flow_add_entry(&wanted, entry);
}

#if ROCELAB_DOCA_FROM(2, 9)
struct doca_flow_resource_query {
  struct doca_flow_query counter;
};

static inline doca_error_t doca_flow_resource_query_entry(struct doca_flow_pipe_entry* entry,
                                                          struct doca_flow_resource_query* query) {
  return doca_flow_query_entry(entry, query != NULL ? &query->counter : NULL);
}
#else
static inline doca_error_t doca_flow_shared_resource_cfg(
    enum doca_flow_shared_resource_type type, uint32_t id,
    struct doca_flow_shared_resource_cfg* cfg) {
  return doca_flow_shared_resource_set_cfg(type, id, cfg);
}
#endif

#endif
