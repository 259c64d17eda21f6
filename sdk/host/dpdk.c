#include <doca_dpdk.h>
#include <getopt.h>
#include <rte_flow.h>
#include <stdlib.h>

#include "device.h"

enum { MOST_QUEUES = 64, LARGEST_MTU = 9978, PREFIX_FLAG = 256 };

struct rte_mempool {
  unsigned free_buffers;
  uint16_t room;
};

static struct port {
  uint32_t flags;
  uint16_t rx_queues;
  uint16_t tx_queues;
  bool is_configured;
  bool is_started;
  struct rte_mempool* pools[MOST_QUEUES];
} ports[2];
static uint16_t port_count;
static struct doca_dev* probed;
static bool has_eal;

/* Returns null for a flag that it does not know. */
static const char* prefix_in(int argc, char** argv) {
  static const struct option FLAGS[] = {
      {"file-prefix", required_argument, NULL, PREFIX_FLAG},
      {"allow", required_argument, NULL, 0},
      {"huge-dir", required_argument, NULL, 0},
      {"iova-mode", required_argument, NULL, 0},
      {"lcores", required_argument, NULL, 0},
      {"log-level", required_argument, NULL, 0},
      {"main-lcore", required_argument, NULL, 0},
      {"proc-type", required_argument, NULL, 0},
      {"socket-mem", required_argument, NULL, 0},
      {"no-huge", no_argument, NULL, 0},
      {"no-pci", no_argument, NULL, 0},
      {"no-telemetry", no_argument, NULL, 0},
      {0},
  };
  const char* prefix = "rte";
  optind = 0;
  for (int flag; (flag = getopt_long(argc, argv, "+a:b:c:d:l:m:n:r:v", FLAGS, NULL)) != -1;) {
    if (flag == '?') return NULL;
    if (flag == PREFIX_FLAG) prefix = optarg;
  }
  return prefix;
}

int rte_eal_init(int argc, char** argv) {
  if (has_eal || argc < 1 || argv == NULL) return -1;
  const char* const prefix = prefix_in(argc, argv);
  const int taken = optind - 1;
  optind = 0;
  if (prefix == NULL) {
    fputs("EAL: Invalid 'command line' arguments.\n", stderr);
    rocelab_refuse(DOCA_SUCCESS,
                   "The flags before '--' are DPDK's. Put the program's own after it.");
    return -1;
  }
  has_eal = rocelab_link_ask(rocelab_flow_link(), NULL, "claim prefix=%s", prefix) == DOCA_SUCCESS;
  return has_eal ? taken : -1;
}

int rte_eal_cleanup(void) {
  has_eal = false;
  port_count = 0;
  probed = NULL;
  return 0;
}

doca_error_t doca_dpdk_port_probe(struct doca_dev* dev, const char* devargs) {
  if (dev == NULL || devargs == NULL) return DOCA_ERROR_INVALID_VALUE;
  if (!has_eal)
    return rocelab_refuse(DOCA_ERROR_BAD_STATE, "Call rte_eal_init before probing a port.");
  if (probed != NULL)
    return rocelab_refuse(DOCA_ERROR_NOT_SUPPORTED, "Probing a second device is not modelled.");
  probed = dev;
  port_count = strstr(devargs, "representor=") != NULL ? 2 : 1;
  ports[0] = (struct port){0};
  ports[1] = (struct port){.flags = RTE_ETH_DEV_REPRESENTOR};
  return DOCA_SUCCESS;
}

doca_error_t doca_dpdk_get_first_port_id(const struct doca_dev* dev, uint16_t* port) {
  if (dev == NULL || port == NULL) return DOCA_ERROR_INVALID_VALUE;
  if (dev != probed) return DOCA_ERROR_NOT_FOUND;
  /* 2.7 gives the representor. */
  *port = ROCELAB_DOCA_FROM(2, 9) ? 0 : port_count - 1;
  return DOCA_SUCCESS;
}

struct doca_dev* rocelab_dpdk_port(uint16_t port, bool* is_representor) {
  *is_representor = port == 1;
  return port < port_count ? probed : NULL;
}

doca_error_t doca_dpdk_port_as_dev(uint16_t port, struct doca_dev** dev) {
  if (dev == NULL || port >= port_count) return DOCA_ERROR_INVALID_VALUE;
  *dev = probed;
  return DOCA_SUCCESS;
}

uint16_t rte_eth_dev_count_avail(void) { return port_count; }

int rte_eth_dev_socket_id(uint16_t port) { return port < port_count ? 0 : -1; }

int rte_eth_dev_info_get(uint16_t port, struct rte_eth_dev_info* info) {
  if (port >= port_count) return -ENODEV;
  if (info == NULL) return -EINVAL;
  *info = (struct rte_eth_dev_info){
      .driver_name = "mlx5_pci", .max_mtu = LARGEST_MTU, .dev_flags = &ports[port].flags};
  return 0;
}

int rte_eth_dev_configure(uint16_t port, uint16_t rx_queues, uint16_t tx_queues,
                          const struct rte_eth_conf* conf) {
  if (port >= port_count) return -ENODEV;
  if (conf == NULL || conf->rxmode.mtu > LARGEST_MTU || rx_queues > MOST_QUEUES) return -EINVAL;
  if (ports[port].is_started) return -EBUSY;
  ports[port] = (struct port){.flags = ports[port].flags,
                              .rx_queues = rx_queues,
                              .tx_queues = tx_queues,
                              .is_configured = true};
  return 0;
}

int rte_eth_rx_queue_setup(uint16_t port, uint16_t queue, uint16_t size, unsigned socket,
                           const struct rte_eth_rxconf* conf, struct rte_mempool* pool) {
  (void)socket, (void)conf;
  if (port >= port_count) return -ENODEV;
  if (queue >= ports[port].rx_queues || pool == NULL) return -EINVAL;
  ports[port].pools[queue] = pool;
  if (port != 0) return 0;
  return rocelab_link_ask(rocelab_flow_link(), NULL, "queue queue=%x size=%x", queue,
                          size != 0 ? size : 512) == DOCA_SUCCESS
             ? 0
             : -EIO;
}

int rte_eth_tx_queue_setup(uint16_t port, uint16_t queue, uint16_t size, unsigned socket,
                           const struct rte_eth_txconf* conf) {
  (void)size, (void)socket, (void)conf;
  if (port >= port_count) return -ENODEV;
  return queue < ports[port].tx_queues ? 0 : -EINVAL;
}

int rte_eth_dev_start(uint16_t port) {
  if (port >= port_count) return -ENODEV;
  ports[port].is_started = ports[port].is_configured;
  return ports[port].is_started ? 0 : -EINVAL;
}

int rte_eth_dev_stop(uint16_t port) {
  if (port >= port_count) return -ENODEV;
  ports[port].is_started = false;
  return 0;
}

int rte_flow_isolate(uint16_t port, int is_isolated, struct rte_flow_error* error) {
  (void)is_isolated;
  if (port < port_count) return 0;
  if (error != NULL) error->message = "no such port";
  return -ENODEV;
}

struct rte_mempool* rte_pktmbuf_pool_create(const char* name, unsigned count, unsigned cache_size,
                                            uint16_t private_size, uint16_t room, int socket) {
  (void)cache_size, (void)private_size, (void)socket;
  struct rte_mempool* const pool =
      has_eal && name != NULL && count > 0 ? malloc(sizeof(*pool)) : NULL;
  if (pool != NULL) *pool = (struct rte_mempool){count, room};
  return pool;
}

void rte_pktmbuf_free(struct rte_mbuf* mbuf) {
  if (mbuf == NULL) return;
  __atomic_add_fetch(&mbuf->pool->free_buffers, 1, __ATOMIC_RELAXED);
  free(mbuf);
}

/* Null if the frame does not fit. */
static struct rte_mbuf* buffer_with(struct rte_mempool* pool, const uint8_t* frame, uint16_t size) {
  struct rte_mbuf* const mbuf =
      size + RTE_PKTMBUF_HEADROOM <= pool->room ? malloc(sizeof(*mbuf) + pool->room) : NULL;
  if (mbuf == NULL) return NULL;
  __atomic_sub_fetch(&pool->free_buffers, 1, __ATOMIC_RELAXED);
  *mbuf = (struct rte_mbuf){.buf_addr = mbuf + 1,
                            .data_off = RTE_PKTMBUF_HEADROOM,
                            .data_len = size,
                            .pkt_len = size,
                            .nb_segs = 1,
                            .pool = pool};
  memcpy(rte_pktmbuf_mtod(mbuf, void*), frame, size);
  return mbuf;
}

uint16_t rte_eth_rx_burst(uint16_t port, uint16_t queue, struct rte_mbuf** mbufs, uint16_t most) {
  if (port != 0 || !ports[0].is_started || queue >= MOST_QUEUES || mbufs == NULL) return 0;
  struct rte_mempool* const pool = ports[0].pools[queue];
  const unsigned room = pool != NULL ? __atomic_load_n(&pool->free_buffers, __ATOMIC_RELAXED) : 0;
  struct reply reply;
  if (rocelab_link_ask(rocelab_flow_link(), &reply, "receive queue=%x most=%x", queue,
                       most < room ? most : room) != DOCA_SUCCESS)
    return 0;
  uint16_t count = 0;
  const uint8_t* const bytes = (const uint8_t*)reply.bytes;
  for (size_t at = 0; pool != NULL && at < reply.size;) {
    const uint16_t size = (uint16_t)(bytes[at] << 8 | bytes[at + 1]);
    mbufs[count] = buffer_with(pool, bytes + at + 2, size);
    if (mbufs[count] != NULL) ++count;
    at += 2U + size;
  }
  free(reply.bytes);
  return count;
}
