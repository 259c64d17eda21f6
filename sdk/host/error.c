#include <doca_error.h>

#define ERROR(code, description) [code] = {#code, description}

static const struct {
  const char* name;
  const char* description;
} ERRORS[] = {
    ERROR(DOCA_SUCCESS, "Success"),
    ERROR(DOCA_ERROR_UNKNOWN, "Unknown error"),
    ERROR(DOCA_ERROR_NOT_PERMITTED, "Operation not permitted"),
    ERROR(DOCA_ERROR_IN_USE, "Resource already in use"),
    ERROR(DOCA_ERROR_NOT_SUPPORTED, "Operation not supported"),
    ERROR(DOCA_ERROR_AGAIN, "Resource temporarily unavailable"),
    ERROR(DOCA_ERROR_INVALID_VALUE, "Invalid input"),
    ERROR(DOCA_ERROR_NO_MEMORY, "Out of memory"),
    ERROR(DOCA_ERROR_INITIALIZATION, "Initialization failed"),
    ERROR(DOCA_ERROR_TIME_OUT, "Timed out"),
    ERROR(DOCA_ERROR_SHUTDOWN, "Shut down"),
    ERROR(DOCA_ERROR_CONNECTION_RESET, "Connection reset"),
    ERROR(DOCA_ERROR_CONNECTION_ABORTED, "Connection aborted"),
    ERROR(DOCA_ERROR_CONNECTION_INPROGRESS, "Connection in progress"),
    ERROR(DOCA_ERROR_NOT_CONNECTED, "Not connected"),
    ERROR(DOCA_ERROR_NO_LOCK, "Cannot take the lock"),
    ERROR(DOCA_ERROR_NOT_FOUND, "Resource not found"),
    ERROR(DOCA_ERROR_IO_FAILED, "Input or output failed"),
    ERROR(DOCA_ERROR_BAD_STATE, "Bad state"),
    ERROR(DOCA_ERROR_UNSUPPORTED_VERSION, "Unsupported version"),
    ERROR(DOCA_ERROR_OPERATING_SYSTEM, "An operating system call failed"),
    ERROR(DOCA_ERROR_DRIVER, "A driver call failed"),
    ERROR(DOCA_ERROR_UNEXPECTED, "Something unexpected happened"),
    ERROR(DOCA_ERROR_ALREADY_EXIST, "Resource already exists"),
    ERROR(DOCA_ERROR_FULL, "No more space"),
    ERROR(DOCA_ERROR_EMPTY, "No entry is available"),
    ERROR(DOCA_ERROR_IN_PROGRESS, "Operation in progress"),
    ERROR(DOCA_ERROR_TOO_BIG, "Too big"),
    ERROR(DOCA_ERROR_AUTHENTICATION, "Authentication failed"),
    ERROR(DOCA_ERROR_BAD_CONFIG, "Bad configuration"),
    ERROR(DOCA_ERROR_SKIPPED, "Some data was skipped"),
};

static size_t index_of(doca_error_t error) {
  return (size_t)error < sizeof(ERRORS) / sizeof(ERRORS[0]) ? error : DOCA_ERROR_UNKNOWN;
}

const char* doca_error_get_name(doca_error_t error) { return ERRORS[index_of(error)].name; }

const char* doca_error_get_descr(doca_error_t error) { return ERRORS[index_of(error)].description; }
