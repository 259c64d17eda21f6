/* Makes a device one of DPDK's ports. */
#ifndef ROCELAB_DOCA_DPDK_H
#define ROCELAB_DOCA_DPDK_H

#include <doca_dev.h>

ROCELAB_BEGIN_C

/* After rte_eal_init. The device becomes port 0, and with "representor=sf0" that becomes port 1. */
doca_error_t doca_dpdk_port_probe(struct doca_dev* dev, const char* devargs);
doca_error_t doca_dpdk_get_first_port_id(const struct doca_dev* dev, uint16_t* port);
doca_error_t doca_dpdk_port_as_dev(uint16_t port, struct doca_dev** dev);

ROCELAB_END_C

#endif
