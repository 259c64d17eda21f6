/* What every host header of DOCA's brings with it. Programs rely on these includes. */
#ifndef ROCELAB_DOCA_TYPES_H
#define ROCELAB_DOCA_TYPES_H

#include <doca_compat.h>
#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef uint16_t doca_be16_t;
typedef uint32_t doca_be32_t;
typedef uint64_t doca_be64_t;

#define DOCA_HTOBE16(value) htobe16(value)
#define DOCA_HTOBE32(value) htobe32(value)
#define DOCA_BETOH16(value) be16toh(value)
#define DOCA_BETOH32(value) be32toh(value)

#endif
