/* Takes the PCC host library through its life cycle, with each step also tried out of turn. */
#include <doca_pcc.h>

#include "expect.h"

extern struct doca_pcc_app* mailbox_app;

static int on_trace(void* context, struct doca_pcc_bin_report* reports, int count) {
  const uint64_t* const words = (const uint64_t*)reports;
  return printf("%s: %d with %lu\n", (const char*)context, count, (unsigned long)words[2]);
}

static struct doca_pcc* configured(struct doca_dev* dev) {
  static char* formats[] = {"unused\n", "traced %lu of %lu bytes, with room for %lu\n", NULL};
  uint32_t threads[] = {1, 2, 999};
  struct doca_pcc* pcc = NULL;
  EXPECT(doca_pcc_create(NULL, &pcc), DOCA_ERROR_INVALID_VALUE);
  OK(doca_pcc_create(dev, &pcc));
  EXPECT(doca_pcc_start(pcc), DOCA_ERROR_BAD_STATE);
  EXPECT(doca_pcc_wait(pcc, 1), DOCA_ERROR_BAD_STATE);
  EXPECT(doca_pcc_stop(pcc), DOCA_ERROR_BAD_STATE);
  EXPECT(doca_pcc_set_app(pcc, NULL), DOCA_ERROR_INVALID_VALUE);
  EXPECT(doca_pcc_set_thread_affinity(pcc, 3, threads), DOCA_ERROR_INVALID_VALUE);
  OK(doca_pcc_set_app(pcc, mailbox_app));
  OK(doca_pcc_set_thread_affinity(pcc, 2, threads));
  OK(doca_pcc_set_trace_message(pcc, formats));
  OK(doca_pcc_set_dev_coredump_file(pcc, "dump.txt"));
  OK(doca_pcc_set_mailbox(pcc, 4, 8));
  return pcc;
}

static doca_error_t mail(struct doca_pcc* pcc, uint32_t number) {
  void* request = &number;
  void* response = &number;
  uint32_t size = 0;
  uint32_t status = 1;
  OK(doca_pcc_mailbox_get_request_buffer(pcc, &request));
  OK(doca_pcc_mailbox_get_response_buffer(pcc, &response));
  *(uint32_t*)request = number;
  EXPECT(doca_pcc_mailbox_send(pcc, 5, &size, &status), DOCA_ERROR_INVALID_VALUE);
  const doca_error_t result = doca_pcc_mailbox_send(pcc, 4, &size, &status);
  if (result == DOCA_SUCCESS)
    printf("answer %u of %u bytes, status %u\n", *(uint32_t*)response, size, status);
  return result;
}

static void print_state(const struct doca_pcc* pcc) {
  doca_pcc_process_state_t state = DOCA_PCC_PS_ACTIVE;
  OK(doca_pcc_get_process_state(pcc, &state));
  printf("state %d\n", state);
}

int main(void) {
  struct doca_dev* const dev = first_device();
  struct doca_pcc* const first = configured(dev);
  struct doca_pcc* const second = configured(dev);
  OK(doca_pcc_register_trace_handler(second, on_trace, "handler"));
  if (doca_pcc_start(first) != DOCA_SUCCESS) return 1;
  EXPECT(doca_pcc_set_mailbox(first, 4, 4), DOCA_ERROR_BAD_STATE);
  print_state(first);
  OK(mail(first, 21));
  OK(doca_pcc_start(second));
  print_state(second);
  OK(doca_pcc_wait(first, 1));
  print_state(first);
  OK(doca_pcc_wait(second, -1));
  print_state(second);
  OK(mail(second, 4));
  EXPECT(mail(second, 0), DOCA_ERROR_DRIVER);
  print_state(second);
  OK(doca_pcc_stop(first));
  OK(doca_pcc_destroy(first));
  OK(doca_pcc_destroy(second));
  OK(doca_dev_close(dev));
  EXPECT(doca_dev_close(dev), DOCA_ERROR_BAD_STATE);
  return 0;
}
