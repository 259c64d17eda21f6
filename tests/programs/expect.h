/* A program that uses this prints each call that did not return what it should. */
#ifndef EXPECT_H
#define EXPECT_H

#include <doca_dev.h>

#define EXPECT(call, wanted) expect(call, wanted, #call)
#define OK(call) EXPECT(call, DOCA_SUCCESS)

static inline void expect(doca_error_t result, doca_error_t wanted, const char* call) {
  if (result != wanted) printf("WRONG: %s gave %s\n", call, doca_error_get_name(result));
}

static inline struct doca_dev* first_device(void) {
  struct doca_devinfo** list = NULL;
  uint32_t count = 0;
  struct doca_dev* dev = NULL;
  EXPECT(doca_devinfo_create_list(NULL, &count), DOCA_ERROR_INVALID_VALUE);
  OK(doca_devinfo_create_list(&list, &count));
  OK(doca_dev_open(list != NULL ? list[0] : NULL, &dev));
  OK(doca_devinfo_destroy_list(list));
  return dev;
}

#endif
