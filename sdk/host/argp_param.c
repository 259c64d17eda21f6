/* One flag of a command line, as a program describes it. */
#include "argp_param.h"

#include "object.h"

doca_error_t doca_argp_param_create(struct doca_argp_param** param) { return CREATED(param); }

doca_error_t doca_argp_param_destroy(struct doca_argp_param* param) {
  if (param == NULL) return DOCA_ERROR_INVALID_VALUE;
  free(param->short_name);
  free(param->long_name);
  free(param->arguments);
  free(param->description);
  free(param);
  return DOCA_SUCCESS;
}

static void keep(char** kept, const char* text) {
  free(*kept);
  *kept = text != NULL ? strdup(text) : NULL;
}

void doca_argp_param_set_short_name(struct doca_argp_param* param, const char* name) {
  if (param != NULL) keep(&param->short_name, name);
}

void doca_argp_param_set_long_name(struct doca_argp_param* param, const char* name) {
  if (param != NULL) keep(&param->long_name, name);
}

void doca_argp_param_set_arguments(struct doca_argp_param* param, const char* arguments) {
  if (param != NULL) keep(&param->arguments, arguments);
}

void doca_argp_param_set_description(struct doca_argp_param* param, const char* description) {
  if (param != NULL) keep(&param->description, description);
}

void doca_argp_param_set_callback(struct doca_argp_param* param, doca_argp_param_cb_t callback) {
  if (param != NULL) param->callback = callback;
}

void doca_argp_param_set_type(struct doca_argp_param* param, enum doca_argp_type type) {
  if (param != NULL) param->type = type;
}

void doca_argp_param_set_mandatory(struct doca_argp_param* param) {
  if (param != NULL) param->is_mandatory = true;
}

void doca_argp_param_set_multiplicity(struct doca_argp_param* param) {
  if (param != NULL) param->may_repeat = true;
}
