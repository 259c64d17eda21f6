/* DPDK's ports. Frames that a pipe sends to RSS come to the receive queues of port 0. */
#ifndef ROCELAB_RTE_ETHDEV_H
#define ROCELAB_RTE_ETHDEV_H

#include <rte_mbuf.h>

ROCELAB_BEGIN_C

#define RTE_ETHER_HDR_LEN 14
#define RTE_ETHER_CRC_LEN 4
#define RTE_ETH_DEV_REPRESENTOR (1U << 4)
#define RTE_ETH_FOREACH_DEV(port) for ((port) = 0; (port) < rte_eth_dev_count_avail(); ++(port))

struct rte_eth_rxconf {
  uint64_t offloads;
};

struct rte_eth_txconf {
  uint64_t offloads;
};

struct rte_eth_rxmode {
  uint32_t mtu;
  uint64_t offloads;
};

struct rte_eth_conf {
  struct rte_eth_rxmode rxmode;
  struct rte_eth_txconf txmode;
};

struct rte_eth_dev_info {
  const char* driver_name;
  uint16_t max_mtu;
  const uint32_t* dev_flags;
  struct rte_eth_rxconf default_rxconf;
  struct rte_eth_txconf default_txconf;
};

uint16_t rte_eth_dev_count_avail(void);
int rte_eth_dev_socket_id(uint16_t port);
int rte_eth_dev_info_get(uint16_t port, struct rte_eth_dev_info* info);
int rte_eth_dev_configure(uint16_t port, uint16_t rx_queues, uint16_t tx_queues,
                          const struct rte_eth_conf* conf);
int rte_eth_rx_queue_setup(uint16_t port, uint16_t queue, uint16_t size, unsigned socket,
                           const struct rte_eth_rxconf* conf, struct rte_mempool* pool);
int rte_eth_tx_queue_setup(uint16_t port, uint16_t queue, uint16_t size, unsigned socket,
                           const struct rte_eth_txconf* conf);
int rte_eth_dev_start(uint16_t port);
int rte_eth_dev_stop(uint16_t port);
uint16_t rte_eth_rx_burst(uint16_t port, uint16_t queue, struct rte_mbuf** mbufs, uint16_t most);

ROCELAB_END_C

#endif
