/* Marks a share of what comes to the card's first port with CE, and can write what it sees as pcap.
 * Usage: marker -- [--percent N] [--pcap FILE] [--sample N] */
#include <doca_argp.h>
#include <doca_dpdk.h>
#include <inttypes.h>
#include <pcap.h>
#include <rte_ethdev.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "../check.h"
#include "pipes.h"

enum { BURST = 64, RAREST = 65536, LONGEST_FRAME = 9216 };

struct options {
  uint32_t one_in;
  const char* pcap;
  int sample;
};

static volatile sig_atomic_t is_stopping;

static void on_signal(int signal) { is_stopping = signal; }

/* The random field has only bits to choose by, so the share falls to a power of two. */
static doca_error_t on_percent(void* value, void* config) {
  const double percent = *(double*)value;
  struct options* const options = config;
  while (100.0 / options->one_in > percent && options->one_in < RAREST) options->one_in *= 2;
  return percent > 0 && percent <= 100 ? DOCA_SUCCESS : DOCA_ERROR_INVALID_VALUE;
}

static doca_error_t on_pcap(void* value, void* config) {
  ((struct options*)config)->pcap = value;
  return DOCA_SUCCESS;
}

static doca_error_t on_sample(void* value, void* config) {
  ((struct options*)config)->sample = *(int*)value;
  return *(int*)value > 0 ? DOCA_SUCCESS : DOCA_ERROR_INVALID_VALUE;
}

/* An allow list of nothing keeps DPDK off the ports until the program probes the one that it wants.
 */
static doca_error_t start_dpdk(int argc, char** argv) {
  enum { MOST_WORDS = 64 };
  char* words[MOST_WORDS + 1] = {argv[0], "-a", "pci:00:00.0", "-a", "auxiliary:"};
  int count = 5;
  for (int at = 1; at < argc && count < MOST_WORDS; ++at) words[count++] = argv[at];
  return rte_eal_init(count, words) < 0 ? DOCA_ERROR_DRIVER : DOCA_SUCCESS;
}

static void add_flag(const char* name, enum doca_argp_type type, doca_argp_param_cb_t callback,
                     const char* help) {
  struct doca_argp_param* flag = NULL;
  CHECK(doca_argp_param_create(&flag));
  doca_argp_param_set_long_name(flag, name);
  doca_argp_param_set_type(flag, type);
  doca_argp_param_set_callback(flag, callback);
  doca_argp_param_set_description(flag, help);
  CHECK(doca_argp_register_param(flag));
}

static struct doca_dev* open_first_port(void) {
  struct doca_devinfo** devices = NULL;
  uint32_t count = 0;
  struct doca_dev* dev = NULL;
  CHECK(doca_devinfo_create_list(&devices, &count));
  CHECK(doca_dev_open(devices[0], &dev));
  CHECK(doca_devinfo_destroy_list(devices));
  CHECK(doca_dpdk_port_probe(dev, "dv_flow_en=2,fdb_def_rule_en=1,representor=sf0"));
  struct rte_mempool* const pool =
      rte_pktmbuf_pool_create("frames", 4096, 0, 0, RTE_PKTMBUF_HEADROOM + LONGEST_FRAME, 0);
  const struct rte_eth_conf conf = {0};
  const bool is_up = rte_eth_dev_configure(WIRE, 1, 0, &conf) == 0 &&
                     rte_eth_rx_queue_setup(WIRE, 0, 1024, 0, NULL, pool) == 0 &&
                     rte_eth_dev_start(WIRE) == 0;
  CHECK(is_up ? DOCA_SUCCESS : DOCA_ERROR_DRIVER);
  return dev;
}

static struct doca_flow_port* start_switch(struct doca_dev* dev) {
  struct doca_flow_cfg* cfg = NULL;
  CHECK(doca_flow_cfg_create(&cfg));
  CHECK(doca_flow_cfg_set_pipe_queues(cfg, 1));
  CHECK(doca_flow_cfg_set_mode_args(cfg, "switch,hws"));
  CHECK(doca_flow_cfg_set_nr_counters(cfg, 2));
  CHECK(doca_flow_init(cfg));
  CHECK(doca_flow_cfg_destroy(cfg));

  struct doca_devinfo_rep** representors = NULL;
  uint32_t count = 0;
  struct doca_dev_rep* host = NULL;
  CHECK(doca_devinfo_rep_create_list(dev, DOCA_DEVINFO_REP_FILTER_NET, &representors, &count));
  CHECK(doca_dev_rep_open(representors[0], &host));
  CHECK(doca_devinfo_rep_destroy_list(representors));
  struct doca_flow_port* ports[2];
  for (int id = WIRE; id <= HOST; ++id) {
    struct doca_flow_port_cfg* port = NULL;
    CHECK(doca_flow_port_cfg_create(&port));
    CHECK(id == WIRE ? doca_flow_port_cfg_set_dev(port, dev)
                     : doca_flow_port_cfg_set_dev_rep(port, host));
    CHECK(doca_flow_port_cfg_set_port_id(port, (uint16_t)id));
    if (id == WIRE) CHECK(doca_flow_port_cfg_set_actions_mem_size(port, 16384));
    CHECK(doca_flow_port_start(port, &ports[id]));
    CHECK(doca_flow_port_cfg_destroy(port));
  }
  return ports[WIRE];
}

static uint16_t write_frames(pcap_dumper_t* file, int sample) {
  static uint64_t seen;
  struct rte_mbuf* frames[BURST];
  const uint16_t count = rte_eth_rx_burst(WIRE, 0, frames, BURST);
  for (uint16_t at = 0; at < count; ++at) {
    struct pcap_pkthdr header = {.caplen = rte_pktmbuf_data_len(frames[at]),
                                 .len = rte_pktmbuf_pkt_len(frames[at])};
    gettimeofday(&header.ts, NULL);
    if (seen++ % (uint64_t)sample == 0)
      pcap_dump((u_char*)file, &header, rte_pktmbuf_mtod(frames[at], const u_char*));
    rte_pktmbuf_free(frames[at]);
  }
  return count;
}

static void print_counts(struct counters counters) {
  struct doca_flow_resource_query marked;
  struct doca_flow_resource_query passed;
  CHECK(doca_flow_resource_query_entry(counters.marked, &marked));
  CHECK(doca_flow_resource_query_entry(counters.passed, &passed));
  printf("marked %" PRIu64 ", passed %" PRIu64 "\n", marked.counter.total_pkts,
         passed.counter.total_pkts);
  fflush(stdout);
}

int main(int argc, char** argv) {
  struct options options = {.one_in = 1, .sample = 1};
  CHECK(doca_argp_init(NULL, &options));
  doca_argp_set_dpdk_program(start_dpdk);
  add_flag("percent", DOCA_ARGP_TYPE_DOUBLE, on_percent, "The share to mark (100)");
  add_flag("pcap", DOCA_ARGP_TYPE_STRING, on_pcap, "Write as many of the frames as can be read");
  add_flag("sample", DOCA_ARGP_TYPE_INT, on_sample, "Of those, only one in so many");
  CHECK(doca_argp_start(argc, argv));
  pcap_dumper_t* const file =
      options.pcap != NULL ? pcap_dump_open(pcap_open_dead(DLT_EN10MB, LONGEST_FRAME), options.pcap)
                           : NULL;
  CHECK(options.pcap != NULL && file == NULL ? DOCA_ERROR_IO_FAILED : DOCA_SUCCESS);

  signal(SIGINT, on_signal);
  signal(SIGTERM, on_signal);
  const struct counters counters =
      build_pipes(start_switch(open_first_port()), options.one_in, file != NULL);
  for (time_t printed = 0; !is_stopping;) {
    if (time(NULL) != printed) {
      printed = time(NULL);
      print_counts(counters);
    }
    if (file == NULL || write_frames(file, options.sample) == 0) usleep(10000);
  }
  print_counts(counters);
  if (file != NULL) pcap_dump_close(file);
  doca_flow_destroy();
  CHECK(doca_argp_destroy());
  return EXIT_SUCCESS;
}
