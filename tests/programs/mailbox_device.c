/* It answers a number with its double, and crashes on zero. */
#include <doca_pcc_dev.h>
#include <doca_pcc_dev_services.h>

void doca_pcc_dev_user_init(uint32_t* disable_event_bitmask) {
  *disable_event_bitmask = 0;
  doca_pcc_dev_printf("hello\n");
}

void doca_pcc_dev_user_algo(doca_pcc_dev_algo_ctxt_t* algo_ctxt, doca_pcc_dev_event_t* event,
                            const doca_pcc_dev_attr_t* attr, doca_pcc_dev_results_t* results) {
  doca_pcc_dev_default_internal_algo(algo_ctxt, event, attr, results);
}

doca_pcc_dev_error_t doca_pcc_dev_user_mailbox_handle(void* request, uint32_t request_size,
                                                      uint32_t max_response_size, void* response,
                                                      uint32_t* response_size) {
  const uint32_t number = *(uint32_t*)request;
  if (number == 0) __builtin_trap();
  doca_pcc_dev_trace_5(1, number, request_size, max_response_size, 0, 0);
  *(uint32_t*)response = 2 * number;
  *response_size = sizeof(number);
  return DOCA_PCC_DEV_STATUS_OK;
}
