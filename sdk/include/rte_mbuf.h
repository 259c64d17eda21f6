/* The buffers that frames are received in. Each holds a whole frame. */
#ifndef ROCELAB_RTE_MBUF_H
#define ROCELAB_RTE_MBUF_H

#include <rte_eal.h>

ROCELAB_BEGIN_C

#define RTE_PKTMBUF_HEADROOM 128
#define RTE_MBUF_DEFAULT_BUF_SIZE (2048 + RTE_PKTMBUF_HEADROOM)

struct rte_mempool;

struct rte_mbuf {
  void* buf_addr;
  uint16_t data_off;
  uint16_t data_len;
  uint32_t pkt_len;
  uint16_t nb_segs;
  uint16_t port;
  struct rte_mbuf* next;
  struct rte_mempool* pool;
};

#define rte_pktmbuf_mtod_offset(mbuf, type, offset) \
  ((type)(void*)((char*)(mbuf)->buf_addr + (mbuf)->data_off + (offset)))
#define rte_pktmbuf_mtod(mbuf, type) rte_pktmbuf_mtod_offset(mbuf, type, 0)
#define rte_pktmbuf_data_len(mbuf) ((mbuf)->data_len)
#define rte_pktmbuf_pkt_len(mbuf) ((mbuf)->pkt_len)

struct rte_mempool* rte_pktmbuf_pool_create(const char* name, unsigned count, unsigned cache_size,
                                            uint16_t private_size, uint16_t room, int socket);
void rte_pktmbuf_free(struct rte_mbuf* mbuf);

ROCELAB_END_C

#endif
