/*   wire -> ROOT -> SAMPLE -hit--> MARK -> host
 *                          -miss-> PASS -> host
 *   host -> ROOT -> wire */
#include "pipes.h"

#include "../check.h"

static struct doca_flow_pipe_cfg* described(struct doca_flow_port* port, const char* name,
                                            uint32_t entries) {
  struct doca_flow_pipe_cfg* cfg = NULL;
  CHECK(doca_flow_pipe_cfg_create(&cfg, port));
  CHECK(doca_flow_pipe_cfg_set_name(cfg, name));
  CHECK(doca_flow_pipe_cfg_set_nr_entries(cfg, entries));
  return cfg;
}

static struct doca_flow_pipe* created(struct doca_flow_pipe_cfg* cfg, struct doca_flow_fwd hit,
                                      const struct doca_flow_fwd* miss) {
  struct doca_flow_pipe* pipe = NULL;
  CHECK(doca_flow_pipe_create(cfg, &hit, miss, &pipe));
  CHECK(doca_flow_pipe_cfg_destroy(cfg));
  return pipe;
}

static struct doca_flow_pipe_entry* add_entry(struct doca_flow_pipe* pipe,
                                              struct doca_flow_match match,
                                              const struct doca_flow_fwd* fwd) {
  struct doca_flow_pipe_entry* entry = NULL;
  CHECK(doca_flow_pipe_basic_add_entry(0, pipe, &match, 0, NULL, NULL, fwd,
                                       DOCA_FLOW_ENTRY_FLAGS_NO_WAIT, NULL, &entry));
  return entry;
}

static struct doca_flow_fwd to_port(uint16_t port) {
  return (struct doca_flow_fwd){.type = DOCA_FLOW_FWD_PORT, .port_id = port};
}

static struct doca_flow_fwd to_pipe(struct doca_flow_pipe* pipe) {
  return (struct doca_flow_fwd){.type = DOCA_FLOW_FWD_PIPE, .next_pipe = pipe};
}

static struct doca_flow_fwd to_host_and_queue(struct doca_flow_port* port) {
  static uint16_t queues[] = {0};
  const struct doca_flow_fwd targets[] = {
      to_port(HOST), {.type = DOCA_FLOW_FWD_RSS, .rss = {.queues_array = queues, .nr_queues = 1}}};
  struct doca_flow_pipe_cfg* const cfg = described(port, "FLOOD", 2);
  CHECK(doca_flow_pipe_cfg_set_type(cfg, DOCA_FLOW_PIPE_HASH));
  CHECK(doca_flow_pipe_cfg_set_hash_map_algorithm(cfg, DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_FLOODING));
  struct doca_flow_pipe* const flood =
      created(cfg, (struct doca_flow_fwd){.type = DOCA_FLOW_FWD_CHANGEABLE}, NULL);
  for (uint32_t index = 0; index < 2; ++index)
    CHECK(doca_flow_pipe_hash_add_entry(0, flood, index, 0, NULL, NULL, &targets[index],
                                        DOCA_FLOW_ENTRY_FLAGS_NO_WAIT, NULL, NULL));
  return (struct doca_flow_fwd){.type = DOCA_FLOW_FWD_HASH_PIPE,
                                .hash_pipe = {flood, DOCA_FLOW_PIPE_HASH_MAP_ALGORITHM_FLOODING}};
}

static struct doca_flow_pipe* counting_pipe(struct doca_flow_port* port, bool marks,
                                            struct doca_flow_fwd next) {
  struct doca_flow_pipe_cfg* const cfg = described(port, marks ? "MARK" : "PASS", 1);
  const struct doca_flow_monitor monitor = {.counter_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED};
  CHECK(doca_flow_pipe_cfg_set_monitor(cfg, &monitor));
  if (marks) {
    // SOLUTION BEGIN (2, mark) Give cfg an action that sets both ECN bits, and keeps the DSCP.
    /* It is its own mask too. Without one, the whole byte would be written. */
    struct doca_flow_actions ce = {
        .outer = {.l3_type = DOCA_FLOW_L3_TYPE_IP4, .ip4.dscp_ecn = 0x03}};
    struct doca_flow_actions* const actions[] = {&ce};
    CHECK(doca_flow_pipe_cfg_set_actions(cfg, actions, actions, NULL, 1));
    // SOLUTION END
  }
  return created(cfg, next, NULL);
}

struct counters build_pipes(struct doca_flow_port* port, uint32_t one_in, bool copies) {
  const struct doca_flow_match anything = {0};
  const struct doca_flow_fwd onwards = copies ? to_host_and_queue(port) : to_port(HOST);
  struct doca_flow_pipe* const mark = counting_pipe(port, true, onwards);
  struct doca_flow_pipe* const pass = counting_pipe(port, false, onwards);
  const struct counters counters = {add_entry(mark, anything, NULL),
                                    add_entry(pass, anything, NULL)};

  struct doca_flow_pipe_cfg* cfg = described(port, "SAMPLE", 1);
  // SOLUTION BEGIN (3, sample) Give cfg a match on parser_meta.random that hits once in one_in.
  // SOLUTION STAND-IN (void)one_in;
  const struct doca_flow_match low_bits = {.parser_meta.random = (uint16_t)(one_in - 1)};
  CHECK(doca_flow_pipe_cfg_set_match(cfg, &anything, &low_bits));
  // SOLUTION END
  const struct doca_flow_fwd miss = to_pipe(pass);
  struct doca_flow_pipe* const sample = created(cfg, to_pipe(mark), &miss);
  add_entry(sample, anything, NULL);

  cfg = described(port, "ROOT", 2);
  const struct doca_flow_match any_port = {.parser_meta.port_id = UINT16_MAX};
  CHECK(doca_flow_pipe_cfg_set_is_root(cfg, true));
  CHECK(doca_flow_pipe_cfg_set_match(cfg, &any_port, NULL));
  struct doca_flow_pipe* const root =
      created(cfg, (struct doca_flow_fwd){.type = DOCA_FLOW_FWD_CHANGEABLE}, NULL);
  // SOLUTION BEGIN (1, forward) Add two entries to root: WIRE goes to sample, and HOST to WIRE.
  // SOLUTION STAND-IN (void)root;
  const struct doca_flow_fwd inwards = to_pipe(sample);
  const struct doca_flow_fwd outwards = to_port(WIRE);
  add_entry(root, (struct doca_flow_match){.parser_meta.port_id = HOST}, &outwards);
  add_entry(root, (struct doca_flow_match){.parser_meta.port_id = WIRE}, &inwards);
  // SOLUTION END
  CHECK(doca_flow_entries_process(port, 0, 10000, 0));
  return counters;
}
