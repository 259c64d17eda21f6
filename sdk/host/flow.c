/* DOCA Flow's start and end, its ports, and its mirrors. */
#include "flow.h"

#include <stdlib.h>

struct doca_flow_port_cfg {
  struct doca_dev* dev;
  struct doca_dev_rep* rep;
  uint16_t id;
  bool is_dpdks;
};

static struct link* flow_link;
static struct doca_flow_cfg settings;
static bool is_initialised;
static struct doca_flow_port* switch_port;

struct link* rocelab_flow_link(void) {
  if (flow_link == NULL) flow_link = rocelab_link_open("lab doca-flow", NULL, NULL);
  return flow_link;
}

const struct doca_flow_cfg* rocelab_flow_settings(void) {
  return is_initialised ? &settings : NULL;
}

doca_error_t rocelab_flow_begin(struct call* call) {
  if (!is_initialised) return DOCA_ERROR_BAD_STATE;
  call->text = open_memstream(&call->line, &call->size);
  return call->text != NULL ? DOCA_SUCCESS : DOCA_ERROR_NO_MEMORY;
}

doca_error_t rocelab_flow_finish(struct call* call, void* handle) {
  fclose(call->text);
  struct reply reply;
  const doca_error_t result = rocelab_link_send(flow_link, &reply, call->line, NULL, 0);
  free(call->line);
  if (result != DOCA_SUCCESS) return result;
  const uintptr_t number = strtoul(reply.bytes, NULL, 16);
  if (handle != NULL) memcpy(handle, &number, sizeof(number));
  free(reply.bytes);
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_cfg_create(struct doca_flow_cfg** cfg) { return CREATED(cfg); }

doca_error_t doca_flow_cfg_destroy(struct doca_flow_cfg* cfg) { return destroyed(cfg); }

doca_error_t doca_flow_cfg_set_pipe_queues(struct doca_flow_cfg* cfg, uint16_t count) {
  if (cfg == NULL || count == 0) return DOCA_ERROR_INVALID_VALUE;
  cfg->queues = count;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_cfg_set_mode_args(struct doca_flow_cfg* cfg, const char* mode) {
  if (cfg == NULL || mode == NULL) return DOCA_ERROR_INVALID_VALUE;
  cfg->is_switch = strncmp(mode, "switch", strlen("switch")) == 0;
  return DOCA_SUCCESS;
}

/* Every entry of the model has a counter to spare. */
doca_error_t doca_flow_cfg_set_nr_counters(struct doca_flow_cfg* cfg, uint32_t count) {
  (void)count;
  return cfg != NULL ? DOCA_SUCCESS : DOCA_ERROR_INVALID_VALUE;
}

doca_error_t doca_flow_cfg_set_nr_shared_resource(struct doca_flow_cfg* cfg, uint32_t count,
                                                  enum doca_flow_shared_resource_type type) {
  if (cfg == NULL || type != DOCA_FLOW_SHARED_RESOURCE_MIRROR) return DOCA_ERROR_INVALID_VALUE;
  cfg->mirrors = count;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_cfg_set_cb_entry_process(struct doca_flow_cfg* cfg,
                                                doca_flow_entry_process_cb callback) {
  if (cfg == NULL || callback == NULL) return DOCA_ERROR_INVALID_VALUE;
  cfg->on_entry = callback;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_init(struct doca_flow_cfg* cfg) {
  if (cfg == NULL) return DOCA_ERROR_INVALID_VALUE;
  if (is_initialised) return DOCA_ERROR_BAD_STATE;
  if (cfg->queues == 0)
    return rocelab_refuse(DOCA_ERROR_INVALID_VALUE,
                          "DOCA Flow needs doca_flow_cfg_set_pipe_queues.");
  if (!cfg->is_switch)
    return rocelab_refuse(DOCA_ERROR_NOT_SUPPORTED,
                          "Only switch mode is modelled: set the mode \"switch,hws\".");
  if (rocelab_flow_link() == NULL) return DOCA_ERROR_INITIALIZATION;
  settings = *cfg;
  is_initialised = true;
  return DOCA_SUCCESS;
}

void doca_flow_destroy(void) {
  if (is_initialised) rocelab_link_ask(flow_link, NULL, "end");
  is_initialised = false;
  switch_port = NULL;
}

doca_error_t doca_flow_port_cfg_create(struct doca_flow_port_cfg** cfg) { return CREATED(cfg); }

doca_error_t doca_flow_port_cfg_destroy(struct doca_flow_port_cfg* cfg) { return destroyed(cfg); }

doca_error_t doca_flow_port_cfg_set_dev(struct doca_flow_port_cfg* cfg, struct doca_dev* dev) {
  if (cfg == NULL || dev == NULL) return DOCA_ERROR_INVALID_VALUE;
  cfg->dev = dev;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_port_cfg_set_dev_rep(struct doca_flow_port_cfg* cfg,
                                            struct doca_dev_rep* rep) {
  if (cfg == NULL || rep == NULL) return DOCA_ERROR_INVALID_VALUE;
  cfg->rep = rep;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_port_cfg_set_devargs(struct doca_flow_port_cfg* cfg, const char* devargs) {
  if (cfg == NULL || devargs == NULL) return DOCA_ERROR_INVALID_VALUE;
  char* end = NULL;
  const unsigned long id = strtoul(devargs, &end, 10);
  cfg->is_dpdks = end != devargs && *end == '\0' && id <= UINT16_MAX;
  if (cfg->is_dpdks) cfg->id = (uint16_t)id;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_port_cfg_set_port_id(struct doca_flow_port_cfg* cfg, uint16_t id) {
  if (cfg == NULL) return DOCA_ERROR_INVALID_VALUE;
  cfg->id = id;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_port_cfg_set_actions_mem_size(struct doca_flow_port_cfg* cfg,
                                                     uint32_t size) {
  (void)size;
  return cfg != NULL ? DOCA_SUCCESS : DOCA_ERROR_INVALID_VALUE;
}

doca_error_t doca_flow_port_start(const struct doca_flow_port_cfg* cfg,
                                  struct doca_flow_port** port) {
  if (cfg == NULL || port == NULL) return DOCA_ERROR_INVALID_VALUE;
  if (!is_initialised) return DOCA_ERROR_BAD_STATE;
  bool is_representor = cfg->rep != NULL;
  const struct doca_dev* dev = is_representor ? cfg->rep->parent : cfg->dev;
  if (!is_representor && (cfg->is_dpdks || dev == NULL))
    dev = rocelab_dpdk_port(cfg->id, &is_representor);
  if (dev == NULL)
    return rocelab_refuse(
        DOCA_ERROR_INVALID_VALUE,
        "A port needs a device, a representor, or the number of a probed DPDK port.");
  const doca_error_t result =
      rocelab_link_ask(flow_link, NULL, "start device=%s representor=%d port=%x", dev->info->name,
                       is_representor, cfg->id);
  if (result != DOCA_SUCCESS) return result;
  *port = (struct doca_flow_port*)(cfg->id + (uintptr_t)1);
  if (!is_representor) switch_port = *port;
  return DOCA_SUCCESS;
}

doca_error_t doca_flow_port_stop(struct doca_flow_port* port) {
  if (port == NULL) return DOCA_ERROR_INVALID_VALUE;
  if (!is_initialised) return DOCA_ERROR_BAD_STATE;
  if (port == switch_port) switch_port = NULL;
  return rocelab_link_ask(flow_link, NULL, "stop port=%zx", port_number(port));
}

struct doca_flow_port* doca_flow_port_switch_get(const struct doca_flow_port* port) {
  (void)port;
  return switch_port;
}

void doca_flow_port_pipes_flush(struct doca_flow_port* port) {
  if (port != NULL && port == switch_port) rocelab_link_ask(flow_link, NULL, "flush");
}

static doca_error_t check_mirror(enum doca_flow_shared_resource_type type, uint32_t id) {
  if (!is_initialised) return DOCA_ERROR_BAD_STATE;
  if (type != DOCA_FLOW_SHARED_RESOURCE_MIRROR) return DOCA_ERROR_NOT_SUPPORTED;
  if (id > 0 && id < settings.mirrors) return DOCA_SUCCESS;
  return rocelab_refuse(DOCA_ERROR_INVALID_VALUE,
                        "A mirror's id must be above zero, and below what "
                        "doca_flow_cfg_set_nr_shared_resource was given.");
}

doca_error_t doca_flow_shared_resource_set_cfg(enum doca_flow_shared_resource_type type,
                                               uint32_t id,
                                               struct doca_flow_shared_resource_cfg* cfg) {
  if (cfg == NULL || cfg->mirror_cfg.target == NULL) return DOCA_ERROR_INVALID_VALUE;
  struct call call;
  doca_error_t result = check_mirror(type, id);
  if (result == DOCA_SUCCESS) result = rocelab_flow_begin(&call);
  if (result != DOCA_SUCCESS) return result;
  fprintf(call.text, "mirror id=%x fwd_type=%x", id, cfg->mirror_cfg.fwd.type);
  for (int at = 0; at < cfg->mirror_cfg.nr_targets; ++at)
    rocelab_flow_put_forward(call.text, "target", &cfg->mirror_cfg.target[at].fwd);
  return rocelab_flow_finish(&call, NULL);
}

doca_error_t doca_flow_shared_resources_bind(enum doca_flow_shared_resource_type type,
                                             uint32_t* ids, uint32_t count, void* port) {
  if (ids == NULL || port == NULL) return DOCA_ERROR_INVALID_VALUE;
  doca_error_t result = DOCA_SUCCESS;
  for (uint32_t at = 0; at < count && result == DOCA_SUCCESS; ++at) {
    result = check_mirror(type, ids[at]);
    if (result == DOCA_SUCCESS)
      result = rocelab_link_ask(flow_link, NULL, "bind id=%x port=%zx", ids[at], port_number(port));
  }
  return result;
}
