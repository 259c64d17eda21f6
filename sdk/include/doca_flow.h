/* DOCA Flow in switch mode, for one physical function and its representor. docs/bluefield.md says
 * what is modelled. The names of 2.x and 3.x are here together, except where they clash. */
#ifndef ROCELAB_DOCA_FLOW_H
#define ROCELAB_DOCA_FLOW_H

#include <doca_dev.h>
#include <doca_flow_net.h>

ROCELAB_BEGIN_C

struct doca_flow_cfg;
struct doca_flow_port;
struct doca_flow_port_cfg;
struct doca_flow_pipe;
struct doca_flow_pipe_cfg;
struct doca_flow_pipe_entry;
struct doca_flow_action_descs;

enum doca_flow_pipe_type { DOCA_FLOW_PIPE_BASIC = 0, DOCA_FLOW_PIPE_HASH = 6 };
enum doca_flow_pipe_domain { DOCA_FLOW_PIPE_DOMAIN_DEFAULT };
enum doca_flow_pipe_hash_map_algorithm {
  DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_HASH = 1,
  DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_RANDOM = 2,
  DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_FLOODING = 8,
  DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_ROUND_ROBIN = 16,
};
enum doca_flow_fwd_type {
  DOCA_FLOW_FWD_NONE = 0,
  DOCA_FLOW_FWD_RSS = 1,
  DOCA_FLOW_FWD_PORT = 2,
  DOCA_FLOW_FWD_PIPE = 3,
  DOCA_FLOW_FWD_DROP = 4,
  DOCA_FLOW_FWD_CHANGEABLE = 7,
  DOCA_FLOW_FWD_HASH_PIPE = 8,
};
enum doca_rss_type {
  DOCA_FLOW_RSS_IPV4 = 1,
  DOCA_FLOW_RSS_IPV6 = 2,
  DOCA_FLOW_RSS_UDP = 4,
  DOCA_FLOW_RSS_TCP = 8
};
enum doca_flow_resource_type {
  DOCA_FLOW_RESOURCE_TYPE_NONE = 0,
  DOCA_FLOW_RESOURCE_TYPE_NON_SHARED = 2
};
enum doca_flow_shared_resource_type { DOCA_FLOW_SHARED_RESOURCE_MIRROR = 3 };
enum doca_flow_entry_status {
  DOCA_FLOW_ENTRY_STATUS_IN_PROCESS,
  DOCA_FLOW_ENTRY_STATUS_SUCCESS,
  DOCA_FLOW_ENTRY_STATUS_ERROR,
};
enum doca_flow_entry_op {
  DOCA_FLOW_ENTRY_OP_ADD,
  DOCA_FLOW_ENTRY_OP_DEL,
  DOCA_FLOW_ENTRY_OP_UPD,
  DOCA_FLOW_ENTRY_OP_AGED
};

/* An entry that waits for its batch acts only after one that does not, or
 * doca_flow_entries_process. */
enum doca_flow_flags_type { DOCA_FLOW_NO_WAIT = 0, DOCA_FLOW_WAIT_FOR_BATCH = 1 };
enum doca_flow_entry_flags {
  DOCA_FLOW_ENTRY_FLAGS_NO_WAIT = 1,
  DOCA_FLOW_ENTRY_FLAGS_WAIT_FOR_BATCH = 2
};

/* In a pipe, a field of zero is ignored, one of all ones is given by each entry, and any other is a
 * constant. With a mask, only the mask's bits count, and zero is a constant too. */
struct doca_flow_match {
  struct doca_flow_meta meta;
  struct doca_flow_parser_meta parser_meta;
  struct doca_flow_header_format outer;
};

/* Likewise. */
struct doca_flow_actions {
  uint8_t action_idx; /* Where the function takes none. */
  struct doca_flow_meta meta;
  struct doca_flow_header_format outer;
};

struct doca_flow_monitor {
  enum doca_flow_resource_type counter_type;
  uint32_t shared_mirror_id;
};

struct doca_flow_resource_rss_cfg {
  uint32_t outer_flags;
  uint16_t* queues_array;
  int nr_queues;
};

struct doca_flow_fwd_hash_pipe {
  struct doca_flow_pipe* pipe;
  uint32_t algorithm;
};

struct doca_flow_fwd {
  enum doca_flow_fwd_type type;
  uint16_t port_id;
  struct doca_flow_pipe* next_pipe; /* In a pipe, null lets each entry give one. */
  struct doca_flow_fwd_hash_pipe hash_pipe;
  enum doca_flow_resource_type rss_type;
  struct doca_flow_resource_rss_cfg rss;
  /* The same, as 2.x has it. */
  uint32_t rss_outer_flags;
  uint16_t* rss_queues;
  int num_of_queues;
};

struct doca_flow_mirror_target {
  struct doca_flow_fwd fwd;
};

struct doca_flow_resource_mirror_cfg {
  int nr_targets;
  struct doca_flow_mirror_target* target;
  struct doca_flow_fwd fwd; /* Needed before 2.9, and refused from then on. */
};

struct doca_flow_shared_resource_cfg {
  enum doca_flow_pipe_domain domain;
  struct doca_flow_resource_mirror_cfg mirror_cfg;
};

struct doca_flow_query {
  uint64_t total_bytes;
  uint64_t total_pkts;
};

typedef void (*doca_flow_entry_process_cb)(struct doca_flow_pipe_entry* entry, uint16_t queue,
                                           enum doca_flow_entry_status status,
                                           enum doca_flow_entry_op op, void* context);

doca_error_t doca_flow_cfg_create(struct doca_flow_cfg** cfg);
doca_error_t doca_flow_cfg_destroy(struct doca_flow_cfg* cfg);
doca_error_t doca_flow_cfg_set_pipe_queues(struct doca_flow_cfg* cfg, uint16_t count);
doca_error_t doca_flow_cfg_set_mode_args(struct doca_flow_cfg* cfg, const char* mode);
doca_error_t doca_flow_cfg_set_nr_counters(struct doca_flow_cfg* cfg, uint32_t count);
doca_error_t doca_flow_cfg_set_nr_shared_resource(struct doca_flow_cfg* cfg, uint32_t count,
                                                  enum doca_flow_shared_resource_type type);
doca_error_t doca_flow_cfg_set_cb_entry_process(struct doca_flow_cfg* cfg,
                                                doca_flow_entry_process_cb callback);
doca_error_t doca_flow_init(struct doca_flow_cfg* cfg);
void doca_flow_destroy(void);

doca_error_t doca_flow_port_cfg_create(struct doca_flow_port_cfg** cfg);
doca_error_t doca_flow_port_cfg_destroy(struct doca_flow_port_cfg* cfg);
doca_error_t doca_flow_port_cfg_set_dev(struct doca_flow_port_cfg* cfg, struct doca_dev* dev);
doca_error_t doca_flow_port_cfg_set_dev_rep(struct doca_flow_port_cfg* cfg,
                                            struct doca_dev_rep* rep);
/* The number of a port of DPDK's, as text. */
doca_error_t doca_flow_port_cfg_set_devargs(struct doca_flow_port_cfg* cfg, const char* devargs);
doca_error_t doca_flow_port_cfg_set_port_id(struct doca_flow_port_cfg* cfg, uint16_t id);
doca_error_t doca_flow_port_cfg_set_actions_mem_size(struct doca_flow_port_cfg* cfg, uint32_t size);
/* From when the PF's port starts until it stops, only its pipes forward. */
doca_error_t doca_flow_port_start(const struct doca_flow_port_cfg* cfg,
                                  struct doca_flow_port** port);
doca_error_t doca_flow_port_stop(struct doca_flow_port* port);
struct doca_flow_port* doca_flow_port_switch_get(const struct doca_flow_port* port);
void doca_flow_port_pipes_flush(struct doca_flow_port* port);

doca_error_t doca_flow_pipe_cfg_create(struct doca_flow_pipe_cfg** cfg,
                                       struct doca_flow_port* port);
doca_error_t doca_flow_pipe_cfg_destroy(struct doca_flow_pipe_cfg* cfg);
doca_error_t doca_flow_pipe_cfg_set_name(struct doca_flow_pipe_cfg* cfg, const char* name);
doca_error_t doca_flow_pipe_cfg_set_type(struct doca_flow_pipe_cfg* cfg,
                                         enum doca_flow_pipe_type type);
doca_error_t doca_flow_pipe_cfg_set_domain(struct doca_flow_pipe_cfg* cfg,
                                           enum doca_flow_pipe_domain domain);
doca_error_t doca_flow_pipe_cfg_set_is_root(struct doca_flow_pipe_cfg* cfg, bool is_root);
doca_error_t doca_flow_pipe_cfg_set_nr_entries(struct doca_flow_pipe_cfg* cfg, uint32_t count);
doca_error_t doca_flow_pipe_cfg_set_hash_map_algorithm(struct doca_flow_pipe_cfg* cfg,
                                                       uint32_t algorithm);
doca_error_t doca_flow_pipe_cfg_set_match(struct doca_flow_pipe_cfg* cfg,
                                          const struct doca_flow_match* match,
                                          const struct doca_flow_match* mask);
doca_error_t doca_flow_pipe_cfg_set_actions(struct doca_flow_pipe_cfg* cfg,
                                            struct doca_flow_actions* const* actions,
                                            struct doca_flow_actions* const* masks,
                                            struct doca_flow_action_descs* const* descs,
                                            size_t count);
doca_error_t doca_flow_pipe_cfg_set_monitor(struct doca_flow_pipe_cfg* cfg,
                                            const struct doca_flow_monitor* monitor);
doca_error_t doca_flow_pipe_create(const struct doca_flow_pipe_cfg* cfg,
                                   const struct doca_flow_fwd* fwd,
                                   const struct doca_flow_fwd* fwd_miss,
                                   struct doca_flow_pipe** pipe);
void doca_flow_pipe_destroy(struct doca_flow_pipe* pipe);

/* Gives the callback the verdicts on up to `most` entries, or with zero on all. */
doca_error_t doca_flow_entries_process(struct doca_flow_port* port, uint16_t queue,
                                       uint64_t timeout_us, uint32_t most);
doca_error_t doca_flow_pipe_remove_entry(uint16_t queue, uint32_t flags,
                                         struct doca_flow_pipe_entry* entry);
doca_error_t doca_flow_query_entry(struct doca_flow_pipe_entry* entry,
                                   struct doca_flow_query* query);

doca_error_t doca_flow_shared_resource_set_cfg(enum doca_flow_shared_resource_type type,
                                               uint32_t id,
                                               struct doca_flow_shared_resource_cfg* cfg);
doca_error_t doca_flow_shared_resources_bind(enum doca_flow_shared_resource_type type,
                                             uint32_t* ids, uint32_t count, void* port);

#include <doca_flow_releases.h>

ROCELAB_END_C

#endif
