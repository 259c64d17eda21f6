/* A host program's command line. With a DPDK program set, the arguments before "--" are DPDK's. */
#ifndef ROCELAB_DOCA_ARGP_H
#define ROCELAB_DOCA_ARGP_H

#include <doca_error.h>

ROCELAB_BEGIN_C

/* The callback is given a char*, an int*, a bool* or a double*. */
enum doca_argp_type {
  DOCA_ARGP_TYPE_UNKNOWN,
  DOCA_ARGP_TYPE_STRING,
  DOCA_ARGP_TYPE_INT,
  DOCA_ARGP_TYPE_BOOLEAN,
  DOCA_ARGP_TYPE_DOUBLE,
};

struct doca_argp_param;

typedef doca_error_t (*doca_argp_param_cb_t)(void* value, void* config);
typedef doca_error_t (*doca_argp_validation_cb_t)(void* config);
typedef doca_error_t (*doca_argp_dpdk_cb_t)(int argc, char** argv);

/* Without a name, the program's own is used. */
doca_error_t doca_argp_init(const char* name, void* config);
void doca_argp_set_dpdk_program(doca_argp_dpdk_cb_t callback);
/* It takes the parameter over, even if it fails. */
doca_error_t doca_argp_register_param(struct doca_argp_param* param);
doca_error_t doca_argp_register_version_callback(doca_argp_param_cb_t callback);
doca_error_t doca_argp_register_validation_callback(doca_argp_validation_cb_t callback);
/* After --help or --version, it exits. */
doca_error_t doca_argp_start(int argc, char** argv);
doca_error_t doca_argp_get_log_level(int* level);
doca_error_t doca_argp_get_sdk_log_level(int* level);
void doca_argp_usage(void);
doca_error_t doca_argp_destroy(void);

doca_error_t doca_argp_param_create(struct doca_argp_param** param);
doca_error_t doca_argp_param_destroy(struct doca_argp_param* param);
void doca_argp_param_set_short_name(struct doca_argp_param* param, const char* name);
void doca_argp_param_set_long_name(struct doca_argp_param* param, const char* name);
void doca_argp_param_set_arguments(struct doca_argp_param* param, const char* arguments);
void doca_argp_param_set_description(struct doca_argp_param* param, const char* description);
void doca_argp_param_set_callback(struct doca_argp_param* param, doca_argp_param_cb_t callback);
void doca_argp_param_set_type(struct doca_argp_param* param, enum doca_argp_type type);
void doca_argp_param_set_mandatory(struct doca_argp_param* param);
void doca_argp_param_set_multiplicity(struct doca_argp_param* param);

ROCELAB_END_C

#endif
