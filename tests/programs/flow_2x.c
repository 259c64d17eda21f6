/* DOCA Flow in its 2.x forms, with each step also tried out of turn. It mirrors what comes from
 * 10.0.0.2, and prints the first copy's ToS. */
#include <arpa/inet.h>
#include <doca_dpdk.h>
#include <doca_flow.h>
#include <rte_ethdev.h>
#include <unistd.h>

#include "expect.h"

static void count_verdict(struct doca_flow_pipe_entry* entry, uint16_t queue,
                          enum doca_flow_entry_status status, enum doca_flow_entry_op op,
                          void* context) {
  if (entry != NULL && queue == 0 && status == DOCA_FLOW_ENTRY_STATUS_SUCCESS &&
      op == DOCA_FLOW_ENTRY_OP_ADD)
    ++*(int*)context;
}

static doca_error_t start_port(const char* number, struct doca_flow_port** port) {
  struct doca_flow_port_cfg* cfg = NULL;
  OK(doca_flow_port_cfg_create(&cfg));
  OK(doca_flow_port_cfg_set_devargs(cfg, number));
  const doca_error_t result = doca_flow_port_start(cfg, port);
  OK(doca_flow_port_cfg_destroy(cfg));
  return result;
}

static struct doca_flow_port* start(int argc, char** argv) {
  struct doca_dev* const dev = first_device();
  EXPECT(doca_dpdk_port_probe(dev, "representor=sf0"), DOCA_ERROR_BAD_STATE);
  rte_eal_init(argc, argv);
  OK(doca_dpdk_port_probe(dev, "representor=sf0"));
  const struct rte_eth_conf conf = {0};
  rte_eth_dev_configure(0, 1, 1, &conf);
  rte_eth_rx_queue_setup(0, 0, 64, 0, NULL,
                         rte_pktmbuf_pool_create("pool", 64, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, 0));
  rte_eth_dev_start(0);

  struct doca_flow_port* pf = NULL;
  struct doca_flow_port* rep = NULL;
  struct doca_flow_cfg* cfg = NULL;
  EXPECT(start_port("0", &pf), DOCA_ERROR_BAD_STATE);
  EXPECT(doca_flow_init(NULL), DOCA_ERROR_INVALID_VALUE);
  OK(doca_flow_cfg_create(&cfg));
  OK(doca_flow_cfg_set_pipe_queues(cfg, 1));
  OK(doca_flow_cfg_set_mode_args(cfg, "switch,hws,isolated"));
  OK(doca_flow_cfg_set_nr_shared_resource(cfg, 2, DOCA_FLOW_SHARED_RESOURCE_MIRROR));
  OK(doca_flow_cfg_set_cb_entry_process(cfg, count_verdict));
  OK(doca_flow_init(cfg));
  EXPECT(doca_flow_init(cfg), DOCA_ERROR_BAD_STATE);
  OK(doca_flow_cfg_destroy(cfg));
  EXPECT(start_port("1", &rep), DOCA_ERROR_BAD_STATE);
  OK(start_port("0", &pf));
  OK(start_port("1", &rep));
  return pf;
}

int main(int argc, char** argv) {
  struct doca_flow_port* const port = start(argc, argv);
  struct doca_flow_pipe_cfg* cfg = NULL;
  struct doca_flow_pipe* to_queue = NULL;
  struct doca_flow_pipe* root = NULL;
  struct doca_flow_pipe_entry* entry = NULL;
  int verdicts = 0;
  uint16_t queues[] = {0};
  const struct doca_flow_fwd rss = {
      .type = DOCA_FLOW_FWD_RSS, .rss_queues = queues, .num_of_queues = 1};
  const struct doca_flow_fwd to_host = {.type = DOCA_FLOW_FWD_PORT, .port_id = 1};
  EXPECT(doca_flow_pipe_cfg_create(&cfg, NULL), DOCA_ERROR_INVALID_VALUE);
  OK(doca_flow_pipe_cfg_create(&cfg, port));
  OK(doca_flow_pipe_cfg_set_nr_entries(cfg, 1));
  EXPECT(doca_flow_pipe_create(cfg, &rss, &to_host, &to_queue), DOCA_ERROR_INVALID_VALUE);
  OK(doca_flow_pipe_create(cfg, &rss, NULL, &to_queue));
  OK(doca_flow_pipe_add_entry(0, to_queue, NULL, NULL, NULL, NULL, DOCA_FLOW_WAIT_FOR_BATCH,
                              &verdicts, NULL));
  EXPECT(doca_flow_pipe_add_entry(0, to_queue, NULL, NULL, NULL, NULL, 0, &verdicts, NULL),
         DOCA_ERROR_FULL);
  EXPECT(doca_flow_pipe_add_entry(0, NULL, NULL, NULL, NULL, NULL, 0, &verdicts, NULL),
         DOCA_ERROR_INVALID_VALUE);

  struct doca_flow_mirror_target target = {
      .fwd = {.type = DOCA_FLOW_FWD_PIPE, .next_pipe = to_queue}};
  struct doca_flow_shared_resource_cfg mirror = {
      .mirror_cfg = {.nr_targets = 1, .target = &target}};
  uint32_t id = 1;
  EXPECT(doca_flow_shared_resource_set_cfg(DOCA_FLOW_SHARED_RESOURCE_MIRROR, 2, &mirror),
         DOCA_ERROR_INVALID_VALUE);
  OK(doca_flow_shared_resource_set_cfg(DOCA_FLOW_SHARED_RESOURCE_MIRROR, id, &mirror));
  OK(doca_flow_shared_resources_bind(DOCA_FLOW_SHARED_RESOURCE_MIRROR, &id, 1, port));

  struct doca_flow_match match = {
      .parser_meta.port_meta = 0,
      .outer = {.l3_type = DOCA_FLOW_L3_TYPE_IP4, .ip4.src_ip = UINT32_MAX}};
  struct doca_flow_actions actions = {
      .outer = {.l3_type = DOCA_FLOW_L3_TYPE_IP4, .ip4.dscp_ecn = 0xff}};
  struct doca_flow_actions* const all_actions[] = {&actions};
  const struct doca_flow_monitor monitor = {.counter_type = DOCA_FLOW_RESOURCE_TYPE_NON_SHARED,
                                            .shared_mirror_id = id};
  OK(doca_flow_pipe_cfg_set_is_root(cfg, true));
  OK(doca_flow_pipe_cfg_set_match(cfg, &match, NULL));
  OK(doca_flow_pipe_cfg_set_actions(cfg, all_actions, NULL, NULL, 1));
  OK(doca_flow_pipe_cfg_set_monitor(cfg, &monitor));
  OK(doca_flow_pipe_create(cfg, &to_host, NULL, &root));
  OK(doca_flow_pipe_cfg_destroy(cfg));
  match.outer.ip4.src_ip = inet_addr("10.0.0.2");
  actions.outer.ip4.dscp_ecn = 0x03;
  OK(doca_flow_pipe_add_entry(0, root, &match, &actions, NULL, NULL, DOCA_FLOW_NO_WAIT, &verdicts,
                              &entry));
  printf("verdicts %d", verdicts);
  OK(doca_flow_entries_process(port, 0, 10000, 2));
  printf(" then %d\n", verdicts);

  struct rte_mbuf* frame = NULL;
  while (rte_eth_rx_burst(0, 0, &frame, 1) == 0) usleep(1000);
  struct doca_flow_resource_query query = {0};
  OK(doca_flow_resource_query_entry(entry, &query));
  printf("ToS %#x, %u bytes each\n", rte_pktmbuf_mtod(frame, uint8_t*)[15],
         (unsigned)(query.counter.total_bytes /
                    (query.counter.total_pkts > 0 ? query.counter.total_pkts : 1)));
  rte_pktmbuf_free(frame);
  doca_flow_pipe_destroy(root);
  EXPECT(doca_flow_resource_query_entry(entry, &query), DOCA_ERROR_INVALID_VALUE);
  doca_flow_destroy();
  EXPECT(doca_flow_port_stop(port), DOCA_ERROR_BAD_STATE);
  return 0;
}
