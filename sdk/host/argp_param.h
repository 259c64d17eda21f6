#ifndef ROCELAB_ARGP_PARAM_H
#define ROCELAB_ARGP_PARAM_H

#include <doca_argp.h>

struct doca_argp_param {
  char* short_name;
  char* long_name;
  char* arguments;
  char* description;
  doca_argp_param_cb_t callback;
  enum doca_argp_type type;
  bool is_mandatory;
  bool may_repeat;
  bool was_given;
  struct doca_argp_param* next;
};

#endif
