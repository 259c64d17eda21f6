/* getopt cannot read this: a short name may have several letters. */
#include <doca_log.h>
#include <doca_version.h>
#include <limits.h>
#include <stdlib.h>

#include "argp_param.h"
#include "link.h"

static struct parser {
  bool is_ready;
  char name[128];
  void* config;
  doca_argp_dpdk_cb_t dpdk;
  doca_argp_param_cb_t version;
  doca_argp_validation_cb_t validate;
  int sdk_level;
  struct doca_argp_param* params;
} parser;

static doca_error_t on_help(void* value, void* config) {
  (void)value, (void)config;
  doca_argp_usage();
  exit(EXIT_SUCCESS);
}

static doca_error_t on_version(void* value, void* config) {
  if (parser.version != NULL)
    exit(parser.version(value, config) == DOCA_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE);
  printf("DOCA SDK Version: %s\n", doca_version());
  exit(EXIT_SUCCESS);
}

static doca_error_t on_level(void* value, void* config) {
  (void)config;
  return doca_log_level_set_global_lower_limit((uint32_t) * (int*)value);
}

static doca_error_t on_sdk_level(void* value, void* config) {
  (void)config;
  parser.sdk_level = *(int*)value;
  return DOCA_SUCCESS;
}

static void add_own(const char* short_name, const char* long_name, enum doca_argp_type type,
                    doca_argp_param_cb_t callback, const char* description) {
  struct doca_argp_param* param = NULL;
  doca_argp_param_create(&param);
  doca_argp_param_set_short_name(param, short_name);
  doca_argp_param_set_long_name(param, long_name);
  doca_argp_param_set_description(param, description);
  doca_argp_param_set_type(param, type);
  doca_argp_param_set_callback(param, callback);
  doca_argp_register_param(param);
}

doca_error_t doca_argp_init(const char* name, void* config) {
  if (parser.is_ready) return DOCA_ERROR_BAD_STATE;
  parser = (struct parser){.is_ready = true, .config = config, .sdk_level = DOCA_LOG_LEVEL_WARNING};
  snprintf(parser.name, sizeof(parser.name), "%s", name != NULL ? name : rocelab_program_name());
  add_own("h", "help", DOCA_ARGP_TYPE_BOOLEAN, on_help, "Print this");
  add_own("v", "version", DOCA_ARGP_TYPE_BOOLEAN, on_version, "Print the version");
  add_own("l", "log-level", DOCA_ARGP_TYPE_INT, on_level,
          "10 nothing, 20 critical, 30 error, 40 warning, 50 info, 60 debug, 70 trace");
  add_own(NULL, "sdk-log-level", DOCA_ARGP_TYPE_INT, on_sdk_level, "The same, for the libraries");
  return DOCA_SUCCESS;
}

void doca_argp_set_dpdk_program(doca_argp_dpdk_cb_t callback) { parser.dpdk = callback; }

doca_error_t doca_argp_register_version_callback(doca_argp_param_cb_t callback) {
  if (callback == NULL) return DOCA_ERROR_INVALID_VALUE;
  parser.version = callback;
  return parser.is_ready ? DOCA_SUCCESS : DOCA_ERROR_BAD_STATE;
}

doca_error_t doca_argp_register_validation_callback(doca_argp_validation_cb_t callback) {
  if (callback == NULL) return DOCA_ERROR_INVALID_VALUE;
  parser.validate = callback;
  return parser.is_ready ? DOCA_SUCCESS : DOCA_ERROR_BAD_STATE;
}

static bool is_same(const char* one, const char* other) {
  return one != NULL && other != NULL && strcmp(one, other) == 0;
}

doca_error_t doca_argp_register_param(struct doca_argp_param* param) {
  if (param == NULL) return DOCA_ERROR_INVALID_VALUE;
  doca_error_t result = parser.is_ready ? DOCA_SUCCESS : DOCA_ERROR_BAD_STATE;
  if (param->long_name == NULL || param->callback == NULL || param->type == DOCA_ARGP_TYPE_UNKNOWN)
    result = DOCA_ERROR_INITIALIZATION;
  struct doca_argp_param** last = &parser.params;
  for (; *last != NULL; last = &(*last)->next) {
    if (is_same((*last)->long_name, param->long_name) ||
        is_same((*last)->short_name, param->short_name))
      result = DOCA_ERROR_ALREADY_EXIST;
  }
  if (result == DOCA_SUCCESS) {
    *last = param;
  } else {
    doca_argp_param_destroy(param);
  }
  return result;
}

void doca_argp_usage(void) {
  printf("\nUsage: %s %s[flags]\n\n", parser.name, parser.dpdk != NULL ? "[DPDK flags] -- " : "");
  for (const struct doca_argp_param* param = parser.params; param != NULL; param = param->next) {
    int width = param->short_name != NULL ? printf("  -%s, ", param->short_name) : printf("  ");
    width += printf("--%s %s", param->long_name, param->arguments != NULL ? param->arguments : "");
    printf("%*s %s\n", width < 36 ? 36 - width : 0, "",
           param->description != NULL ? param->description : "");
  }
}

static doca_error_t refuse(const char* why, const char* word) {
  fprintf(stderr, "%s: %s: %s\nSee '%s --help'.\n", parser.name, why, word, parser.name);
  return DOCA_ERROR_INVALID_VALUE;
}

/* The word may go on with "=VALUE". */
static struct doca_argp_param* param_called(const char* word) {
  if (word[0] != '-') return NULL;
  const bool is_long = word[1] == '-';
  const char* const typed = word + (is_long ? 2 : 1);
  const size_t length = strcspn(typed, "=");
  for (struct doca_argp_param* param = parser.params; param != NULL; param = param->next) {
    const char* const name = is_long ? param->long_name : param->short_name;
    if (name != NULL && strlen(name) == length && strncmp(name, typed, length) == 0) return param;
  }
  return NULL;
}

static doca_error_t give(const struct doca_argp_param* param, char* text) {
  bool yes = true;
  if (param->type == DOCA_ARGP_TYPE_BOOLEAN) return param->callback(&yes, parser.config);
  if (param->type == DOCA_ARGP_TYPE_STRING) return param->callback(text, parser.config);
  char* end = text;
  double real = strtod(text, &end);
  if (end == text || *end != '\0') return refuse("not a number", text);
  if (param->type == DOCA_ARGP_TYPE_DOUBLE) return param->callback(&real, parser.config);
  if (!(real >= INT_MIN && real <= INT_MAX) || real != (int)real)
    return refuse("not a whole number", text);
  int whole = (int)real;
  return param->callback(&whole, parser.config);
}

static doca_error_t read_flags(char** word, char** end) {
  for (; word < end; ++word) {
    struct doca_argp_param* const param = param_called(*word);
    if (param == NULL) return refuse("unknown flag", *word);
    if (param->was_given && !param->may_repeat) return refuse("given twice", *word);
    param->was_given = true;
    char* value = strchr(*word, '=');
    if (value != NULL) {
      if (param->type == DOCA_ARGP_TYPE_BOOLEAN) return refuse("takes no value", *word);
      ++value;
    } else if (param->type != DOCA_ARGP_TYPE_BOOLEAN) {
      if (word + 1 == end) return refuse("needs a value", *word);
      value = *++word;
    }
    const doca_error_t result = give(param, value);
    if (result != DOCA_SUCCESS) return result;
  }
  for (const struct doca_argp_param* param = parser.params; param != NULL; param = param->next) {
    if (param->is_mandatory && !param->was_given)
      return refuse("a mandatory flag is missing", param->long_name);
  }
  return parser.validate != NULL ? parser.validate(parser.config) : DOCA_SUCCESS;
}

doca_error_t doca_argp_start(int argc, char** argv) {
  if (argc < 1 || argv == NULL) return DOCA_ERROR_INVALID_VALUE;
  if (!parser.is_ready) return DOCA_ERROR_BAD_STATE;
  if (parser.dpdk == NULL) return read_flags(argv + 1, argv + argc);
  for (int at = 1; at < argc; ++at) {
    if (is_same(argv[at], "-h") || is_same(argv[at], "--help")) on_help(NULL, NULL);
  }
  int own = 1;
  while (own < argc && !is_same(argv[own], "--")) ++own;
  const doca_error_t result = parser.dpdk(own, argv);
  return result != DOCA_SUCCESS ? result
                                : read_flags(argv + (own < argc ? own + 1 : own), argv + argc);
}

doca_error_t doca_argp_get_log_level(int* level) {
  if (level == NULL) return DOCA_ERROR_INVALID_VALUE;
  *level = (int)doca_log_level_get_global_lower_limit();
  return parser.is_ready ? DOCA_SUCCESS : DOCA_ERROR_BAD_STATE;
}

doca_error_t doca_argp_get_sdk_log_level(int* level) {
  if (level == NULL) return DOCA_ERROR_INVALID_VALUE;
  *level = parser.sdk_level;
  return parser.is_ready ? DOCA_SUCCESS : DOCA_ERROR_BAD_STATE;
}

doca_error_t doca_argp_destroy(void) {
  if (!parser.is_ready) return DOCA_ERROR_BAD_STATE;
  while (parser.params != NULL) {
    struct doca_argp_param* const first = parser.params;
    parser.params = first->next;
    doca_argp_param_destroy(first);
  }
  parser = (struct parser){0};
  return DOCA_SUCCESS;
}
