/* The headers that a pipe can match and rewrite. Fields of several bytes are big-endian. */
#ifndef ROCELAB_DOCA_FLOW_NET_H
#define ROCELAB_DOCA_FLOW_NET_H

#include <doca_types.h>

#define DOCA_FLOW_ETHER_ADDR_LEN 6
#define DOCA_FLOW_ETHER_TYPE_IPV4 0x0800
#define DOCA_FLOW_PROTO_TCP 6
#define DOCA_FLOW_PROTO_UDP 17
#define DOCA_FLOW_ROCEV2_DEFAULT_PORT 4791

/* These two only say which fields of a header are meant. To match a protocol, use parser_meta. */
enum doca_flow_l3_type { DOCA_FLOW_L3_TYPE_NONE, DOCA_FLOW_L3_TYPE_IP4, DOCA_FLOW_L3_TYPE_IP6 };
enum doca_flow_l4_type_ext {
  DOCA_FLOW_L4_TYPE_EXT_NONE,
  DOCA_FLOW_L4_TYPE_EXT_TCP,
  DOCA_FLOW_L4_TYPE_EXT_UDP,
  DOCA_FLOW_L4_TYPE_EXT_TRANSPORT,
  DOCA_FLOW_L4_TYPE_EXT_ROCE_V2,
};

enum doca_flow_l3_meta { DOCA_FLOW_L3_META_NONE, DOCA_FLOW_L3_META_IPV4, DOCA_FLOW_L3_META_IPV6 };
enum doca_flow_l4_meta {
  DOCA_FLOW_L4_META_NONE,
  DOCA_FLOW_L4_META_TCP,
  DOCA_FLOW_L4_META_UDP,
  DOCA_FLOW_L4_META_ICMP,
};

struct doca_flow_header_eth {
  uint8_t src_mac[DOCA_FLOW_ETHER_ADDR_LEN];
  uint8_t dst_mac[DOCA_FLOW_ETHER_ADDR_LEN];
  doca_be16_t type;
};

struct doca_flow_header_ip4 {
  doca_be32_t src_ip;
  doca_be32_t dst_ip;
  uint8_t dscp_ecn;
  uint8_t next_proto;
  uint8_t ttl;
};

struct doca_flow_header_l4_port {
  doca_be16_t src_port;
  doca_be16_t dst_port;
};

struct doca_flow_header_udp {
  struct doca_flow_header_l4_port l4_port;
};

struct doca_flow_header_tcp {
  struct doca_flow_header_l4_port l4_port;
};

struct doca_flow_header_ib_bth {
  uint8_t opcode;
  uint8_t dest_qp[3];
};

struct doca_flow_header_roce_v2 {
  struct doca_flow_header_udp udp;
  struct doca_flow_header_ib_bth bth;
};

struct doca_flow_header_format {
  struct doca_flow_header_eth eth;
  enum doca_flow_l3_type l3_type;
  struct doca_flow_header_ip4 ip4;
  enum doca_flow_l4_type_ext l4_type_ext;
  union {
    struct doca_flow_header_roce_v2 roce_v2;
    struct doca_flow_header_udp udp;
    struct doca_flow_header_tcp tcp;
    struct doca_flow_header_l4_port transport;
  };
};

/* It starts as zero, and lasts from pipe to pipe. */
struct doca_flow_meta {
  doca_be32_t pkt_meta;
};

struct doca_flow_parser_meta {
  uint32_t port_meta; /* The port that the frame came in by, as 2.x names it, */
  uint16_t port_id;   /* and as 3.x does. */
  doca_be16_t random; /* Drawn afresh in each pipe. */
  enum doca_flow_l3_meta outer_l3_type;
  enum doca_flow_l4_meta outer_l4_type;
};

#endif
