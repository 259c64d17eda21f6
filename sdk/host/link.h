/* A program's line to the lab that it runs in. When it closes, however that comes about, the lab
 * takes back all that the program held. src/lab/card/library_call.h describes the calls. */
#ifndef ROCELAB_LINK_H
#define ROCELAB_LINK_H

#include <doca_error.h>

struct link;

/* The caller frees the bytes, which end with a zero that is not counted. */
struct reply {
  char* bytes;
  size_t size;
};

/* Called on the link's own thread, and with null once the lab has gone. */
typedef void (*news_handler)(char* news, void* context);

/* Null, with the reason on standard error, if there is no lab. `on_news` may be null. */
struct link* rocelab_link_open(const char* command, news_handler on_news, void* context);
void rocelab_link_close(struct link* link);

/* Each waits for the lab's answer. `reply` may be null, and is set only on success. */
doca_error_t rocelab_link_send(struct link* link, struct reply* reply, const char* line,
                               const void* bytes, size_t size);
doca_error_t rocelab_link_ask(struct link* link, struct reply* reply, const char* format, ...)
    __attribute__((format(printf, 3, 4)));

const char* rocelab_program_name(void);
/* Says on standard error what only a model could, and returns `code`. */
doca_error_t rocelab_refuse(doca_error_t code, const char* sentence);

#endif
