/* Devices last as long as the process, so no handle ever dangles. */
#ifndef ROCELAB_DEVICE_H
#define ROCELAB_DEVICE_H

#include <doca_dev.h>

#include "link.h"
#include "object.h"

struct doca_dev {
  struct doca_devinfo* info;
  int openings;
};

struct doca_dev_rep {
  struct doca_dev* parent;
};

struct doca_devinfo_rep {
  struct doca_dev_rep rep;
};

struct doca_devinfo {
  char name[DOCA_DEVINFO_IBDEV_NAME_SIZE];
  char interface[DOCA_DEVINFO_IBDEV_NAME_SIZE];
  char pci[DOCA_DEVINFO_IBDEV_NAME_SIZE];
  int is_physical;
  struct doca_dev dev;
  struct doca_devinfo_rep representor;
};

/* One call, about the card as a whole. */
doca_error_t rocelab_ask_card(struct reply* reply, const char* line);

/* DPDK and DOCA Flow share it. It opens when first asked for. */
struct link* rocelab_flow_link(void);
/* The device behind one of DPDK's ports, or null. */
struct doca_dev* rocelab_dpdk_port(uint16_t port, bool* is_representor);

#endif
