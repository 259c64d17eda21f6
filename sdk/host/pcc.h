/* What the files of the PCC host library share. */
#ifndef ROCELAB_PCC_H
#define ROCELAB_PCC_H

#include <doca_pcc.h>

#include "device.h"

enum { LARGEST_MAIL = 4096 };
enum probe { CCMAD, IFA1, IFA2 };

/* dpacc writes one of these. */
struct doca_pcc_app {
  unsigned major;
  unsigned minor;
  const char* cpu;
  const unsigned char* image;
  unsigned long size;
};

struct doca_pcc {
  struct doca_dev* dev;
  bool is_np;
  const struct doca_pcc_app* app;
  bool has_threads;
  enum probe probe;
  bool is_answered_remotely;
  uint8_t hop_limit;
  char** trace_formats;
  doca_pcc_trace_handler_func_t on_trace;
  void* trace_context;
  char* coredump_file;
  bool has_mailbox;
  uint32_t request_size;
  uint32_t response_size;
  uint64_t request[LARGEST_MAIL / sizeof(uint64_t)];
  uint64_t response[LARGEST_MAIL / sizeof(uint64_t)];

  /* From its start to its stop. */
  struct link* link;
  int wake_up; /* An eventfd, written when the state changes. */
  _Atomic int state;
  int state_read;
  uint32_t traces;
  bool is_debugged;
};

#endif
