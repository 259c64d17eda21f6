/* A PCC context before it starts. */
#include <stdlib.h>

#include "pcc.h"

/* One for the events, and one to talk to the host. The most is what a BlueField-3 lets a program
 * have. */
enum { FEWEST_THREADS = 2, MOST_THREADS = 190, LARGEST_GNS = 0xf };

doca_error_t doca_devinfo_get_is_pcc_supported(const struct doca_devinfo* info) {
  static bool has_explained;
  if (info == NULL) return DOCA_ERROR_INVALID_VALUE;
  if (!info->is_physical) return DOCA_ERROR_NOT_SUPPORTED;
  const doca_error_t result = rocelab_ask_card(NULL, has_explained ? "pcc quietly=1" : "pcc");
  has_explained |= result != DOCA_SUCCESS;
  return result;
}

doca_error_t doca_pcc_np_cap_is_supported(const struct doca_devinfo* info) {
  return doca_devinfo_get_is_pcc_supported(info);
}

doca_error_t doca_pcc_create(struct doca_dev* dev, struct doca_pcc** pcc) {
  doca_error_t result =
      dev != NULL ? doca_devinfo_get_is_pcc_supported(dev->info) : DOCA_ERROR_INVALID_VALUE;
  if (result == DOCA_SUCCESS) result = CREATED(pcc);
  if (result != DOCA_SUCCESS) return result;
  (*pcc)->dev = dev;
  (*pcc)->hop_limit = 0xfe;
  return DOCA_SUCCESS;
}

doca_error_t doca_pcc_np_create(struct doca_dev* dev, struct doca_pcc** pcc) {
  const doca_error_t result = doca_pcc_create(dev, pcc);
  if (result == DOCA_SUCCESS) (*pcc)->is_np = true;
  return result;
}

doca_error_t doca_pcc_destroy(struct doca_pcc* pcc) {
  if (pcc == NULL) return DOCA_ERROR_INVALID_VALUE;
  if (pcc->link != NULL) doca_pcc_stop(pcc);
  free(pcc->coredump_file);
  return destroyed(pcc);
}

doca_error_t doca_pcc_get_min_num_threads(struct doca_pcc* pcc, uint32_t* count) {
  if (pcc == NULL || count == NULL) return DOCA_ERROR_INVALID_VALUE;
  *count = FEWEST_THREADS;
  return DOCA_SUCCESS;
}

doca_error_t doca_pcc_get_max_num_threads(struct doca_pcc* pcc, uint32_t* count) {
  if (pcc == NULL || count == NULL) return DOCA_ERROR_INVALID_VALUE;
  *count = MOST_THREADS;
  return DOCA_SUCCESS;
}

static doca_error_t may_set(const struct doca_pcc* pcc, bool is_valid) {
  if (pcc != NULL && pcc->link != NULL) return DOCA_ERROR_BAD_STATE;
  return pcc != NULL && is_valid ? DOCA_SUCCESS : DOCA_ERROR_INVALID_VALUE;
}

doca_error_t doca_pcc_set_app(struct doca_pcc* pcc, struct doca_pcc_app* app) {
  const doca_error_t result = may_set(pcc, app != NULL);
  if (result == DOCA_SUCCESS) pcc->app = app;
  return result;
}

doca_error_t doca_pcc_set_thread_affinity(struct doca_pcc* pcc, uint32_t count, uint32_t* threads) {
  bool is_valid = threads != NULL && count >= FEWEST_THREADS && count <= MOST_THREADS;
  for (uint32_t at = 0; is_valid && at < count; ++at) is_valid = threads[at] < ROCELAB_PCC_THREADS;
  const doca_error_t result = may_set(pcc, is_valid);
  if (result == DOCA_SUCCESS) pcc->has_threads = true;
  return result;
}

doca_error_t doca_pcc_set_print_buffer_size(struct doca_pcc* pcc, size_t size) {
  return may_set(pcc, size > 0);
}

doca_error_t doca_pcc_set_trace_message(struct doca_pcc* pcc, char** formats) {
  const doca_error_t result = may_set(pcc, formats != NULL);
  if (result == DOCA_SUCCESS) pcc->trace_formats = formats;
  return result;
}

doca_error_t doca_pcc_register_trace_handler(struct doca_pcc* pcc,
                                             doca_pcc_trace_handler_func_t handler, void* context) {
  const doca_error_t result = may_set(pcc, handler != NULL);
  if (result != DOCA_SUCCESS) return result;
  pcc->on_trace = handler;
  pcc->trace_context = context;
  return DOCA_SUCCESS;
}

doca_error_t doca_pcc_set_dev_coredump_file(struct doca_pcc* pcc, const char* path) {
  const doca_error_t result = may_set(pcc, path != NULL);
  if (result != DOCA_SUCCESS || path == NULL) return result;
  free(pcc->coredump_file);
  pcc->coredump_file = strdup(path);
  return DOCA_SUCCESS;
}

doca_error_t doca_pcc_set_mailbox(struct doca_pcc* pcc, uint32_t request_size,
                                  uint32_t response_size) {
  const doca_error_t result =
      may_set(pcc, request_size <= LARGEST_MAIL && response_size <= LARGEST_MAIL);
  if (result != DOCA_SUCCESS) return result;
  pcc->has_mailbox = true;
  pcc->request_size = request_size;
  pcc->response_size = response_size;
  return DOCA_SUCCESS;
}

static doca_error_t set_probe(struct doca_pcc* pcc, uint8_t slot, enum probe probe) {
  const doca_error_t result = may_set(pcc, slot == 0);
  if (result == DOCA_SUCCESS) pcc->probe = probe;
  return result;
}

doca_error_t doca_pcc_set_ccmad_probe_packet_format(struct doca_pcc* pcc, uint8_t slot) {
  return set_probe(pcc, slot, CCMAD);
}

doca_error_t doca_pcc_set_ifa1_probe_packet_format(struct doca_pcc* pcc, uint8_t slot) {
  return set_probe(pcc, slot, IFA1);
}

doca_error_t doca_pcc_set_ifa2_probe_packet_format(struct doca_pcc* pcc, uint8_t slot) {
  return set_probe(pcc, slot, IFA2);
}

/* For a setting that only one role and one format have. */
static doca_error_t may_set_of(const struct doca_pcc* pcc, bool is_np, enum probe probe,
                               bool is_valid) {
  const doca_error_t result = may_set(pcc, is_valid);
  if (result != DOCA_SUCCESS) return result;
  return pcc->is_np == is_np && pcc->probe == probe ? DOCA_SUCCESS : DOCA_ERROR_BAD_CONFIG;
}

doca_error_t doca_pcc_rp_set_ccmad_remote_sw_handler(struct doca_pcc* pcc, uint8_t slot,
                                                     bool is_remote) {
  const doca_error_t result = may_set_of(pcc, false, CCMAD, slot == 0);
  if (result == DOCA_SUCCESS) pcc->is_answered_remotely = is_remote;
  return result;
}

doca_error_t doca_pcc_rp_set_ifa2_hop_limit(struct doca_pcc* pcc, uint8_t slot, uint8_t limit) {
  const doca_error_t result = may_set_of(pcc, false, IFA2, slot == 0);
  if (result == DOCA_SUCCESS) pcc->hop_limit = limit;
  return result;
}

doca_error_t doca_pcc_rp_set_ifa2_gns(struct doca_pcc* pcc, uint8_t slot, uint8_t gns) {
  return may_set_of(pcc, false, IFA2, slot == 0 && gns <= LARGEST_GNS);
}

doca_error_t doca_pcc_np_set_ifa2_gns_ignore(struct doca_pcc* pcc, uint8_t slot, uint8_t mask,
                                             uint8_t value) {
  return may_set_of(pcc, true, IFA2, slot == 0 && mask <= LARGEST_GNS && value <= LARGEST_GNS);
}
