/* The host side of PCC: it loads an image that dpacc has built, and follows it. Every setter comes
 * before doca_pcc_start, and gives DOCA_ERROR_BAD_STATE after it. */
#ifndef ROCELAB_DOCA_PCC_H
#define ROCELAB_DOCA_PCC_H

#include <doca_dev.h>

ROCELAB_BEGIN_C

/* The DPA's threads are numbered below this. Which are chosen has no effect on the model. */
#define ROCELAB_PCC_THREADS 256

struct doca_pcc;
struct doca_pcc_app;
struct doca_pcc_resources;
/* 64 bytes: the format's id and a sequence number, in 32 bits each, and then the time in
 * nanoseconds. The arguments follow, at byte 16, or from DOCA 3.4 at byte 24. */
struct doca_pcc_bin_report;

typedef enum {
  DOCA_PCC_PS_ACTIVE,
  DOCA_PCC_PS_STANDBY,     /* Another is active. It takes over when that one ends. */
  DOCA_PCC_PS_DEACTIVATED, /* By the card, or because a timed wait ran out. */
  DOCA_PCC_PS_ERROR,
} doca_pcc_process_state_t;

/* It runs on a thread of the library's. */
typedef int (*doca_pcc_trace_handler_func_t)(void* context, struct doca_pcc_bin_report* reports,
                                             int count);

doca_error_t doca_devinfo_get_is_pcc_supported(const struct doca_devinfo* info);
doca_error_t doca_pcc_np_cap_is_supported(const struct doca_devinfo* info);
/* A reaction point, and a notification point. */
doca_error_t doca_pcc_create(struct doca_dev* dev, struct doca_pcc** pcc);
doca_error_t doca_pcc_np_create(struct doca_dev* dev, struct doca_pcc** pcc);
/* It stops it first, if need be. */
doca_error_t doca_pcc_destroy(struct doca_pcc* pcc);

doca_error_t doca_pcc_get_min_num_threads(struct doca_pcc* pcc, uint32_t* count);
doca_error_t doca_pcc_get_max_num_threads(struct doca_pcc* pcc, uint32_t* count);
doca_error_t doca_pcc_set_app(struct doca_pcc* pcc, struct doca_pcc_app* app);
doca_error_t doca_pcc_set_thread_affinity(struct doca_pcc* pcc, uint32_t count, uint32_t* threads);
doca_error_t doca_pcc_set_print_buffer_size(struct doca_pcc* pcc, size_t size);
/* printf's formats, by their ids, and then a null. The array must last. */
doca_error_t doca_pcc_set_trace_message(struct doca_pcc* pcc, char** formats);
doca_error_t doca_pcc_register_trace_handler(struct doca_pcc* pcc,
                                             doca_pcc_trace_handler_func_t handler, void* context);
/* It gets a description of the crash, in text. */
doca_error_t doca_pcc_set_dev_coredump_file(struct doca_pcc* pcc, const char* path);
/* Each is at most 4096 bytes. */
doca_error_t doca_pcc_set_mailbox(struct doca_pcc* pcc, uint32_t request_size,
                                  uint32_t response_size);

/* There is one slot for a probe format: 0. The namespace is checked, and has no effect. */
doca_error_t doca_pcc_set_ccmad_probe_packet_format(struct doca_pcc* pcc, uint8_t slot);
doca_error_t doca_pcc_set_ifa1_probe_packet_format(struct doca_pcc* pcc, uint8_t slot);
doca_error_t doca_pcc_set_ifa2_probe_packet_format(struct doca_pcc* pcc, uint8_t slot);
doca_error_t doca_pcc_rp_set_ccmad_remote_sw_handler(struct doca_pcc* pcc, uint8_t slot,
                                                     bool is_remote);
doca_error_t doca_pcc_rp_set_ifa2_hop_limit(struct doca_pcc* pcc, uint8_t slot, uint8_t limit);
doca_error_t doca_pcc_rp_set_ifa2_gns(struct doca_pcc* pcc, uint8_t slot, uint8_t gns);
doca_error_t doca_pcc_np_set_ifa2_gns_ignore(struct doca_pcc* pcc, uint8_t slot, uint8_t mask,
                                             uint8_t value);

doca_error_t doca_pcc_start(struct doca_pcc* pcc);
doca_error_t doca_pcc_get_process_state(const struct doca_pcc* pcc,
                                        doca_pcc_process_state_t* state);
/* Until its state is not what the program last read, or a signal comes. After so many simulated
 * seconds it is deactivated; a negative number is never. */
doca_error_t doca_pcc_wait(struct doca_pcc* pcc, int seconds);
doca_error_t doca_pcc_stop(struct doca_pcc* pcc);

doca_error_t doca_pcc_mailbox_get_request_buffer(struct doca_pcc* pcc, void** buffer);
doca_error_t doca_pcc_mailbox_get_response_buffer(struct doca_pcc* pcc, void** buffer);
doca_error_t doca_pcc_mailbox_send(struct doca_pcc* pcc, uint32_t size, uint32_t* response_size,
                                   uint32_t* handler_status);

doca_error_t doca_pcc_enable_debug(struct doca_pcc* pcc, bool is_enabled);
/* Prints its counters and its flows. */
doca_error_t doca_pcc_dump_debug(struct doca_pcc* pcc);

/* Reads the list "EUs: [1-5, 9]" that follows "KEY:" in a DPA resources file. */
doca_error_t doca_pcc_resources_create(const char* key, const char* text, size_t size,
                                       struct doca_pcc_resources** resources);
doca_error_t doca_pcc_resources_get_num_eus(const struct doca_pcc_resources* resources,
                                            uint32_t* count);
doca_error_t doca_pcc_resources_get_eus(const struct doca_pcc_resources* resources, uint32_t count,
                                        uint32_t* eus);
doca_error_t doca_pcc_resources_destroy(struct doca_pcc_resources* resources);

ROCELAB_END_C

#endif
