/* DOCA's objects begin zeroed, behind a handle that the caller gives room for. */
#ifndef ROCELAB_OBJECT_H
#define ROCELAB_OBJECT_H

#include <doca_error.h>
#include <stdlib.h>

#define CREATED(handle)                                                             \
  ((handle) == NULL                                      ? DOCA_ERROR_INVALID_VALUE \
   : (*(handle) = calloc(1, sizeof(**(handle)))) == NULL ? DOCA_ERROR_NO_MEMORY     \
                                                         : DOCA_SUCCESS)

static inline doca_error_t destroyed(void* object) {
  if (object == NULL) return DOCA_ERROR_INVALID_VALUE;
  free(object);
  return DOCA_SUCCESS;
}

#endif
