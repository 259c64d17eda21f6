/* A host program's log. Nothing is printed until it has made a backend. */
#ifndef ROCELAB_DOCA_LOG_H
#define ROCELAB_DOCA_LOG_H

#include <doca_error.h>

ROCELAB_BEGIN_C

enum doca_log_level {
  DOCA_LOG_LEVEL_DISABLE = 10,
  DOCA_LOG_LEVEL_CRIT = 20,
  DOCA_LOG_LEVEL_ERROR = 30,
  DOCA_LOG_LEVEL_WARNING = 40,
  DOCA_LOG_LEVEL_INFO = 50,
  DOCA_LOG_LEVEL_DEBUG = 60,
  DOCA_LOG_LEVEL_TRACE = 70,
};

struct doca_log_backend;

/* Warnings and worse go to standard error, and the rest to standard output. */
doca_error_t doca_log_backend_create_standard(void);
doca_error_t doca_log_backend_create_with_file(FILE* file, struct doca_log_backend** backend);
doca_error_t doca_log_backend_set_level_lower_limit(struct doca_log_backend* backend,
                                                    uint32_t level);
doca_error_t doca_log_level_set_global_lower_limit(uint32_t level);
uint32_t doca_log_level_get_global_lower_limit(void);

/* These libraries log nothing: the lab gives its reasons on standard error, whatever the level. */
doca_error_t doca_log_backend_create_with_file_sdk(FILE* file, struct doca_log_backend** backend);
doca_error_t doca_log_backend_set_sdk_level(struct doca_log_backend* backend, uint32_t level);

void rocelab_log(uint32_t level, const char* file, int line, const char* function,
                 const char* format, ...) __attribute__((format(printf, 5, 6)));

#define DOCA_LOG_REGISTER(source) extern int rocelab_log_has_no_sources
#define DOCA_LOG(level, ...) rocelab_log(level, __FILE__, __LINE__, __func__, __VA_ARGS__)
#define DOCA_LOG_CRIT(...) DOCA_LOG(DOCA_LOG_LEVEL_CRIT, __VA_ARGS__)
#define DOCA_LOG_ERR(...) DOCA_LOG(DOCA_LOG_LEVEL_ERROR, __VA_ARGS__)
#define DOCA_LOG_WARN(...) DOCA_LOG(DOCA_LOG_LEVEL_WARNING, __VA_ARGS__)
#define DOCA_LOG_INFO(...) DOCA_LOG(DOCA_LOG_LEVEL_INFO, __VA_ARGS__)
#define DOCA_LOG_DBG(...) DOCA_LOG(DOCA_LOG_LEVEL_DEBUG, __VA_ARGS__)
#define DOCA_LOG_TRC(...) DOCA_LOG(DOCA_LOG_LEVEL_TRACE, __VA_ARGS__)

ROCELAB_END_C

#endif
