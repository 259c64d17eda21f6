/* The release and the card that a program is built for, and DOCA's markers on declarations. */
#ifndef ROCELAB_DOCA_COMPAT_H
#define ROCELAB_DOCA_COMPAT_H

#ifndef ROCELAB_DOCA_MAJOR
#define ROCELAB_DOCA_MAJOR 3
#define ROCELAB_DOCA_MINOR 3
#endif

/* Only the order of these is known. */
#define __NV_DPA_BF3 2
#define __NV_DPA_CX8 3
#define __NV_DPA_CX9 4
#ifndef __NV_DPA
#define __NV_DPA __NV_DPA_BF3
#endif

#define ROCELAB_DOCA_FROM(major, minor) \
  (ROCELAB_DOCA_MAJOR > (major) || (ROCELAB_DOCA_MAJOR == (major) && ROCELAB_DOCA_MINOR >= (minor)))

#ifdef __cplusplus
#define ROCELAB_BEGIN_C extern "C" {
#define ROCELAB_END_C }
#else
#define ROCELAB_BEGIN_C
#define ROCELAB_END_C
#endif

#define DOCA_STABLE
#define DOCA_EXPERIMENTAL

#endif
