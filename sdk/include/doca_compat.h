/* Markers that DOCA puts on declarations. They mean nothing here. */
#ifndef ROCELAB_DOCA_COMPAT_H
#define ROCELAB_DOCA_COMPAT_H

#define DOCA_STABLE
#define DOCA_EXPERIMENTAL

#endif
