/* The host side: it loads the image of ecn/controller.c, and keeps it there until SIGINT.
 * Usage: loader -d DEVICE */
#include <doca_pcc.h>
#include <signal.h>

#include "check.h"

extern struct doca_pcc_app* controller;

static volatile sig_atomic_t is_stopping;

static void on_signal(int signal) { is_stopping = signal; }

static struct doca_dev* open_device(const char* wanted) {
  struct doca_devinfo** devices = NULL;
  uint32_t count = 0;
  struct doca_dev* dev = NULL;
  CHECK(doca_devinfo_create_list(&devices, &count));
  for (uint32_t at = 0; at < count; ++at) {
    char name[DOCA_DEVINFO_IBDEV_NAME_SIZE];
    CHECK(doca_devinfo_get_ibdev_name(devices[at], name, sizeof(name)));
    if (strcmp(name, wanted) == 0) CHECK(doca_dev_open(devices[at], &dev));
  }
  CHECK(doca_devinfo_destroy_list(devices));
  if (dev != NULL) return dev;
  fprintf(stderr, "There is no device '%s'. Usage: loader -d DEVICE\n", wanted);
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  static const char* const STATES[] = {"Active", "Standby", "Deactivated", "Error"};
  enum { FIRST_THREAD = 176, THREADS = 49 };
  uint32_t threads[THREADS];
  for (uint32_t at = 0; at < THREADS; ++at) threads[at] = FIRST_THREAD + at;
  struct doca_pcc* pcc = NULL;
  CHECK(doca_pcc_create(open_device(argc == 3 && strcmp(argv[1], "-d") == 0 ? argv[2] : ""), &pcc));
  CHECK(doca_pcc_set_app(pcc, controller));
  CHECK(doca_pcc_set_thread_affinity(pcc, THREADS, threads));
  signal(SIGINT, on_signal);
  signal(SIGTERM, on_signal);
  CHECK(doca_pcc_start(pcc));
  doca_pcc_process_state_t state = DOCA_PCC_PS_STANDBY;
  while (!is_stopping && state < DOCA_PCC_PS_DEACTIVATED) {
    CHECK(doca_pcc_get_process_state(pcc, &state));
    puts(STATES[state]);
    CHECK(doca_pcc_wait(pcc, -1));
  }
  CHECK(doca_pcc_destroy(pcc));
  return state == DOCA_PCC_PS_ERROR ? EXIT_FAILURE : EXIT_SUCCESS;
}
