/* The threads that a DPA resources file gives to an application. */
#include <stdlib.h>

#include "pcc.h"

struct doca_pcc_resources {
  uint32_t count;
  uint32_t eus[ROCELAB_PCC_THREADS];
};

/* Of the line that is `key` and a colon. */
static const char* after_key(const char* text, const char* key) {
  for (const char* at = text; (at = strstr(at, key)) != NULL; ++at) {
    if ((at == text || at[-1] == '\n' || at[-1] == ' ') && at[strlen(key)] == ':')
      return at + strlen(key) + 1;
  }
  return NULL;
}

static bool read_list(const char* at, struct doca_pcc_resources* resources) {
  at += strspn(at, " \t");
  if (*at++ != '[') return false;
  for (char* end = NULL; *at != ']'; at = end + strspn(end, ", \t\r\n")) {
    unsigned long first = strtoul(at, &end, 10);
    if (end == at) return false;
    const unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
    if (last >= ROCELAB_PCC_THREADS) return false;
    for (; first <= last && resources->count < ROCELAB_PCC_THREADS; ++first)
      resources->eus[resources->count++] = (uint32_t)first;
  }
  return resources->count > 0;
}

doca_error_t doca_pcc_resources_create(const char* key, const char* text, size_t size,
                                       struct doca_pcc_resources** resources) {
  doca_error_t result =
      key != NULL && *key != '\0' && text != NULL ? CREATED(resources) : DOCA_ERROR_INVALID_VALUE;
  if (result != DOCA_SUCCESS) return result;
  char* const copy = strndup(text, size);
  const char* const section = copy != NULL ? after_key(copy, key) : NULL;
  const char* const list = section != NULL ? after_key(section, "EUs") : NULL;
  if (list == NULL || !read_list(list, *resources)) {
    result = rocelab_refuse(
        DOCA_ERROR_INVALID_VALUE,
        "The resources file needs that key, and under it a list like 'EUs: [1-5, 9]'.");
    free(*resources);
  }
  free(copy);
  return result;
}

doca_error_t doca_pcc_resources_get_num_eus(const struct doca_pcc_resources* resources,
                                            uint32_t* count) {
  if (resources == NULL || count == NULL) return DOCA_ERROR_INVALID_VALUE;
  *count = resources->count;
  return DOCA_SUCCESS;
}

doca_error_t doca_pcc_resources_get_eus(const struct doca_pcc_resources* resources, uint32_t count,
                                        uint32_t* eus) {
  if (resources == NULL || eus == NULL || count > resources->count) return DOCA_ERROR_INVALID_VALUE;
  memcpy(eus, resources->eus, count * sizeof(*eus));
  return DOCA_SUCCESS;
}

doca_error_t doca_pcc_resources_destroy(struct doca_pcc_resources* resources) {
  return destroyed(resources);
}
