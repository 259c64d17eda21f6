/* The DOCA release that a program is built for. A scenario chooses it with `hosts.pcc.doca`. */
#ifndef ROCELAB_DOCA_VERSION_H
#define ROCELAB_DOCA_VERSION_H

#include <doca_compat.h>

#define DOCA_VERSION_MAJOR ROCELAB_DOCA_MAJOR
#define DOCA_VERSION_MINOR ROCELAB_DOCA_MINOR
#define DOCA_VERSION_PATCH 0

/* Their names up to 2.5. */
#define DOCA_VER_MAJOR DOCA_VERSION_MAJOR
#define DOCA_VER_MINOR DOCA_VERSION_MINOR
#define DOCA_VER_PATCH DOCA_VERSION_PATCH

#endif
