#include <doca_log.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

struct doca_log_backend {
  FILE* file;     /* Null for the standard streams. */
  uint32_t level; /* Zero follows the global one. */
};

enum { MOST_BACKENDS = 8 };

static struct doca_log_backend backends[MOST_BACKENDS];
static size_t backend_count;
static struct doca_log_backend unused_backend;
static uint32_t global_level = DOCA_LOG_LEVEL_INFO;

static bool is_level(uint32_t level) {
  return level >= DOCA_LOG_LEVEL_DISABLE && level <= DOCA_LOG_LEVEL_TRACE && level % 10 == 0;
}

static doca_error_t add_backend(FILE* file) {
  if (backend_count == MOST_BACKENDS) return DOCA_ERROR_NO_MEMORY;
  backends[backend_count++].file = file;
  return DOCA_SUCCESS;
}

doca_error_t doca_log_backend_create_standard(void) { return add_backend(NULL); }

doca_error_t doca_log_backend_create_with_file(FILE* file, struct doca_log_backend** backend) {
  if (file == NULL || backend == NULL) return DOCA_ERROR_INVALID_VALUE;
  *backend = &backends[backend_count];
  return add_backend(file);
}

doca_error_t doca_log_backend_create_with_file_sdk(FILE* file, struct doca_log_backend** backend) {
  if (file == NULL || backend == NULL) return DOCA_ERROR_INVALID_VALUE;
  *backend = &unused_backend;
  return DOCA_SUCCESS;
}

doca_error_t doca_log_backend_set_level_lower_limit(struct doca_log_backend* backend,
                                                    uint32_t level) {
  if (backend == NULL || !is_level(level)) return DOCA_ERROR_INVALID_VALUE;
  backend->level = level;
  return DOCA_SUCCESS;
}

doca_error_t doca_log_backend_set_sdk_level(struct doca_log_backend* backend, uint32_t level) {
  return doca_log_backend_set_level_lower_limit(backend, level);
}

doca_error_t doca_log_level_set_global_lower_limit(uint32_t level) {
  if (!is_level(level)) return DOCA_ERROR_INVALID_VALUE;
  global_level = level;
  return DOCA_SUCCESS;
}

uint32_t doca_log_level_get_global_lower_limit(void) { return global_level; }

void rocelab_log(uint32_t level, const char* file, int line, const char* function,
                 const char* format, ...) {
  static const char* const NAMES[] = {"CRT", "ERR", "WRN", "INF", "DBG", "TRC"};
  if (level < DOCA_LOG_LEVEL_CRIT || level > DOCA_LOG_LEVEL_TRACE) return;
  struct timeval now;
  struct tm parts;
  gettimeofday(&now, NULL);
  localtime_r(&now.tv_sec, &parts);
  const char* const slash = strrchr(file, '/');
  for (const struct doca_log_backend* one = backends; one < backends + backend_count; ++one) {
    if (level > (one->level != 0 ? one->level : global_level)) continue;
    FILE* const standard = level <= DOCA_LOG_LEVEL_WARNING ? stderr : stdout;
    FILE* const out = one->file != NULL ? one->file : standard;
    flockfile(out);
    fprintf(out, "[%02d:%02d:%02d:%06ld][%ld][DOCA][%s][%s:%d][%s] ", parts.tm_hour, parts.tm_min,
            parts.tm_sec, (long)now.tv_usec, syscall(SYS_gettid), NAMES[level / 10 - 2],
            slash != NULL ? slash + 1 : file, line, function);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(out, format, arguments);
    va_end(arguments);
    fputc('\n', out);
    fflush(out);
    funlockfile(out);
  }
}
