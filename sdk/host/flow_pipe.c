/* Pipes and their entries. The lab judges them; here they are only copied and sent. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "flow.h"

enum { MOST_ACTIONS = 32, USUAL_SIZE = 8192 };

struct template {
  struct doca_flow_match value;
  struct doca_flow_match mask;
  bool has_mask;
};

struct doca_flow_pipe_cfg {
  struct doca_flow_port* port;
  char name[128];
  enum doca_flow_pipe_type type;
  uint32_t algorithm;
  bool is_root;
  uint32_t size;
  struct template match;
  struct template actions[MOST_ACTIONS];
  size_t action_count;
  struct doca_flow_monitor monitor;
};

doca_error_t doca_flow_pipe_cfg_create(struct doca_flow_pipe_cfg** cfg,
                                       struct doca_flow_port* port) {
  const doca_error_t result = port != NULL ? CREATED(cfg) : DOCA_ERROR_INVALID_VALUE;
  if (result != DOCA_SUCCESS) return result;
  **cfg = (struct doca_flow_pipe_cfg){.port = port,
                                      .name = "(unnamed)",
                                      .algorithm = DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_HASH,
                                      .size = USUAL_SIZE};
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_pipe_cfg_destroy(struct doca_flow_pipe_cfg* cfg) { return destroyed(cfg); }

doca_error_t doca_flow_pipe_cfg_set_name(struct doca_flow_pipe_cfg* cfg, const char* name) {
  if (cfg == NULL || name == NULL) return DOCA_ERROR_INVALID_VALUE;
  snprintf(cfg->name, sizeof(cfg->name), "%s", name);
  for (char* letter = cfg->name; *letter != '\0'; ++letter) {
    if (!isgraph((unsigned char)*letter)) *letter = '_';
  }
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_pipe_cfg_set_type(struct doca_flow_pipe_cfg* cfg,
                                         enum doca_flow_pipe_type type) {
  if (cfg == NULL) return DOCA_ERROR_INVALID_VALUE;
  cfg->type = type;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_pipe_cfg_set_domain(struct doca_flow_pipe_cfg* cfg,
                                           enum doca_flow_pipe_domain domain) {
  if (cfg == NULL) return DOCA_ERROR_INVALID_VALUE;
  return domain == DOCA_FLOW_PIPE_DOMAIN_DEFAULT ? DOCA_SUCCESS : DOCA_ERROR_NOT_SUPPORTED;
}

doca_error_t doca_flow_pipe_cfg_set_is_root(struct doca_flow_pipe_cfg* cfg, bool is_root) {
  if (cfg == NULL) return DOCA_ERROR_INVALID_VALUE;
  cfg->is_root = is_root;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_pipe_cfg_set_nr_entries(struct doca_flow_pipe_cfg* cfg, uint32_t count) {
  if (cfg == NULL) return DOCA_ERROR_INVALID_VALUE;
  cfg->size = count != 0 ? count : USUAL_SIZE;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_pipe_cfg_set_hash_map_algorithm(struct doca_flow_pipe_cfg* cfg,
                                                       uint32_t algorithm) {
  if (cfg == NULL) return DOCA_ERROR_INVALID_VALUE;
  cfg->algorithm = algorithm;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_pipe_cfg_set_match(struct doca_flow_pipe_cfg* cfg,
                                          const struct doca_flow_match* match,
                                          const struct doca_flow_match* mask) {
  if (cfg == NULL || (match == NULL && mask == NULL)) return DOCA_ERROR_INVALID_VALUE;
  cfg->match = (struct template){.has_mask = mask != NULL};
  if (match != NULL) cfg->match.value = *match;
  if (mask != NULL) cfg->match.mask = *mask;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_pipe_cfg_set_actions(struct doca_flow_pipe_cfg* cfg,
                                            struct doca_flow_actions* const* actions,
                                            struct doca_flow_actions* const* masks,
                                            struct doca_flow_action_descs* const* descs,
                                            size_t count) {
  if (cfg == NULL || (actions == NULL && count > 0) || count > MOST_ACTIONS)
    return DOCA_ERROR_INVALID_VALUE;
  for (size_t at = 0; at < count; ++at) {
    if (descs != NULL && descs[at] != NULL) return DOCA_ERROR_NOT_SUPPORTED;
    const struct doca_flow_actions* const mask = masks != NULL ? masks[at] : NULL;
    cfg->actions[at] = (struct template){rocelab_flow_fields_of(actions[at]),
                                         rocelab_flow_fields_of(mask), mask != NULL};
  }
  cfg->action_count = count;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_pipe_cfg_set_monitor(struct doca_flow_pipe_cfg* cfg,
                                            const struct doca_flow_monitor* monitor) {
  if (cfg == NULL || monitor == NULL) return DOCA_ERROR_INVALID_VALUE;
  cfg->monitor = *monitor;
  return DOCA_SUCCESS;
}

static void put_template(FILE* out, const char* prefix, const struct template* template) {
  rocelab_flow_put_template(out, prefix, &template->value,
                            template->has_mask ? &template->mask : NULL);
}

doca_error_t doca_flow_pipe_create(const struct doca_flow_pipe_cfg* cfg,
                                   const struct doca_flow_fwd* fwd,
                                   const struct doca_flow_fwd* fwd_miss,
                                   struct doca_flow_pipe** pipe) {
  struct call call;
  const doca_error_t result =
      cfg != NULL && pipe != NULL ? rocelab_flow_begin(&call) : DOCA_ERROR_INVALID_VALUE;
  if (result != DOCA_SUCCESS) return result;
  fprintf(call.text,
          "pipe port=%zx name=%s type=%x algorithm=%x root=%d size=%x actions=%zx counts=%d "
          "miss_type=%x",
          port_number(cfg->port), cfg->name, cfg->type, cfg->algorithm, cfg->is_root, cfg->size,
          cfg->action_count, cfg->monitor.counter_type == DOCA_FLOW_RESOURCE_TYPE_NON_SHARED,
          fwd_miss != NULL ? fwd_miss->type : 0);
  if (cfg->monitor.shared_mirror_id == UINT32_MAX) {
    fputs(" mirror=*", call.text);
  } else {
    fprintf(call.text, " mirror=%x", cfg->monitor.shared_mirror_id);
  }
  put_template(call.text, "match", &cfg->match);
  for (size_t at = 0; at < cfg->action_count; ++at) {
    char prefix[32];
    snprintf(prefix, sizeof(prefix), "action%zu", at);
    put_template(call.text, prefix, &cfg->actions[at]);
  }
  rocelab_flow_put_forward(call.text, "hit", fwd);
  rocelab_flow_put_forward(call.text, "miss", fwd_miss);
  return rocelab_flow_finish(&call, pipe);
}

void doca_flow_pipe_destroy(struct doca_flow_pipe* pipe) {
  if (pipe != NULL && rocelab_flow_settings() != NULL)
    rocelab_link_ask(rocelab_flow_link(), NULL, "destroy pipe=%zx", number_of(pipe));
}

static doca_error_t check_queue(const void* handle, uint16_t queue) {
  if (handle == NULL) return DOCA_ERROR_INVALID_VALUE;
  if (rocelab_flow_settings() == NULL) return DOCA_ERROR_BAD_STATE;
  return queue < rocelab_flow_settings()->queues ? DOCA_SUCCESS : DOCA_ERROR_INVALID_VALUE;
}

doca_error_t rocelab_flow_add_entry(const struct rocelab_flow_entry* wanted,
                                    struct doca_flow_pipe_entry** entry) {
  struct call call;
  doca_error_t result = check_queue(wanted->pipe, wanted->queue);
  if (result == DOCA_SUCCESS) result = rocelab_flow_begin(&call);
  if (result != DOCA_SUCCESS) return result;
  fprintf(call.text, "entry pipe=%zx queue=%x action=%x waits=%d context=%zx mirror=%x",
          number_of(wanted->pipe), wanted->queue, wanted->action, wanted->waits,
          number_of(wanted->context),
          wanted->monitor != NULL ? wanted->monitor->shared_mirror_id : 0);
  if (wanted->index >= 0) fprintf(call.text, " index=%" PRIx64, (uint64_t)wanted->index);
  const struct doca_flow_match writes = rocelab_flow_fields_of(wanted->actions);
  rocelab_flow_put_values(call.text, "match", wanted->match);
  rocelab_flow_put_values(call.text, "write", &writes);
  rocelab_flow_put_forward(call.text, "hit", wanted->fwd);
  return rocelab_flow_finish(&call, entry);
}

doca_error_t doca_flow_pipe_remove_entry(uint16_t queue, uint32_t flags,
                                         struct doca_flow_pipe_entry* entry) {
  const doca_error_t result = check_queue(entry, queue);
  if (result != DOCA_SUCCESS) return result;
  return rocelab_link_ask(rocelab_flow_link(), NULL, "remove entry=%zx queue=%x waits=%d",
                          number_of(entry), queue, ROCELAB_FLOW_WAITS(flags));
}

doca_error_t doca_flow_entries_process(struct doca_flow_port* port, uint16_t queue,
                                       uint64_t timeout_us, uint32_t most) {
  (void)timeout_us;
  struct reply reply;
  doca_error_t result = check_queue(port, queue);
  if (result == DOCA_SUCCESS)
    result = rocelab_link_ask(rocelab_flow_link(), &reply, "process queue=%x most=%x", queue, most);
  if (result != DOCA_SUCCESS) return result;
  const doca_flow_entry_process_cb on_entry = rocelab_flow_settings()->on_entry;
  for (char* at = reply.bytes; on_entry != NULL && *at != '\0'; ++at) {
    struct doca_flow_pipe_entry* const entry = (void*)strtoul(at, &at, 16);
    const enum doca_flow_entry_op op = (enum doca_flow_entry_op)strtoul(at, &at, 16);
    on_entry(entry, queue, DOCA_FLOW_ENTRY_STATUS_SUCCESS, op, (void*)strtoul(at, &at, 16));
  }
  free(reply.bytes);
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_query_entry(struct doca_flow_pipe_entry* entry,
                                   struct doca_flow_query* query) {
  struct reply reply;
  doca_error_t result = query != NULL ? check_queue(entry, 0) : DOCA_ERROR_INVALID_VALUE;
  if (result == DOCA_SUCCESS)
    result = rocelab_link_ask(rocelab_flow_link(), &reply, "query entry=%zx", number_of(entry));
  if (result != DOCA_SUCCESS) return result;
  char* at = reply.bytes;
  query->total_pkts = strtoull(at, &at, 16);
  query->total_bytes = strtoull(at, &at, 16);
  free(reply.bytes);
  return DOCA_SUCCESS;
}
