#define _GNU_SOURCE
#include "link.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 16 << 20 };

struct link {
  int socket;
  pid_t owner;
  pthread_t listener;
  news_handler on_news;
  void* context;
  pthread_mutex_t one_call;
  pthread_mutex_t lock; /* For the rest. */
  pthread_cond_t changed;
  struct reply answer;
  bool is_closed;
};

const char* rocelab_program_name(void) { return program_invocation_short_name; }

doca_error_t rocelab_refuse(doca_error_t code, const char* sentence) {
  fprintf(stderr, "rocelab: %s\n", sentence);
  return code;
}

/* If the lab has gone, the listener finds that out. */
static void send_all(int socket, const void* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t sent = send(socket, (const char*)bytes + done, size - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    done += sent > 0 ? (size_t)sent : 0;
  }
}

static void send_header(int socket, char kind, size_t size) {
  char header[5] = {kind};
  const uint32_t length = (uint32_t)size;
  memcpy(header + 1, &length, sizeof(length));
  send_all(socket, header, sizeof(header));
}

static bool receive_all(int socket, void* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t got = recv(socket, (char*)bytes + done, size - done, 0);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    done += got > 0 ? (size_t)got : 0;
  }
  return true;
}

/* Returns its kind, or zero at the end. */
static char receive_message(int socket, struct reply* body) {
  char header[5];
  uint32_t size = 0;
  if (!receive_all(socket, header, sizeof(header))) return 0;
  memcpy(&size, header + 1, sizeof(size));
  *body = (struct reply){size <= LONGEST_MESSAGE ? calloc(size + 1, 1) : NULL, size};
  if (body->bytes != NULL && receive_all(socket, body->bytes, size)) return header[0];
  free(body->bytes);
  return 0;
}

static void* listen_to_lab(void* argument) {
  struct link* const link = argument;
  struct reply body;
  for (char kind; (kind = receive_message(link->socket, &body)) != 0;) {
    if (kind == 'A') {
      pthread_mutex_lock(&link->lock);
      link->answer = body;
      pthread_cond_signal(&link->changed);
      pthread_mutex_unlock(&link->lock);
      continue;
    }
    if (kind == 'O' || kind == 'E') {
      fwrite(body.bytes, 1, body.size, kind == 'O' ? stdout : stderr);
      fflush(kind == 'O' ? stdout : stderr);
    }
    if (kind == 'N' && link->on_news != NULL) link->on_news(body.bytes, link->context);
    free(body.bytes);
  }
  pthread_mutex_lock(&link->lock);
  link->is_closed = true;
  pthread_cond_signal(&link->changed);
  pthread_mutex_unlock(&link->lock);
  if (link->on_news != NULL) link->on_news(NULL, link->context);
  return NULL;
}

/* A socket's path is limited to 107 bytes, so it is named through its open folder. */
static int connect_to(const char* path) {
  const int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/socket", folder);
  const int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool is_connected = connect(made, (const struct sockaddr*)&address, sizeof(address)) == 0;
  close(folder);
  if (is_connected) return made;
  close(made);
  return -1;
}

static void send_request(int socket, const char* node, const char* command) {
  const char* const fields[] = {"rocelab lab 1", node, "", "", command, rocelab_program_name()};
  const size_t count = sizeof(fields) / sizeof(fields[0]);
  size_t size = 0;
  for (size_t at = 0; at < count; ++at) size += strlen(fields[at]) + 1;
  send_header(socket, 'Q', size);
  for (size_t at = 0; at < count; ++at) send_all(socket, fields[at], strlen(fields[at]) + 1);
}

struct link* rocelab_link_open(const char* command, news_handler on_news, void* context) {
  const char* const folder = getenv("ROCELAB_FOLDER");
  const char* const node = getenv("ROCELAB_NODE");
  const int socket = folder != NULL && node != NULL ? connect_to(folder) : -1;
  struct link* const link = socket >= 0 ? malloc(sizeof(*link)) : NULL;
  if (link == NULL) {
    rocelab_refuse(
        DOCA_SUCCESS,
        "This program runs on a card of a lab that is up. Start it from 'rocelab lab shell'.");
    return NULL;
  }
  *link = (struct link){.socket = socket,
                        .owner = getpid(),
                        .on_news = on_news,
                        .context = context,
                        .one_call = PTHREAD_MUTEX_INITIALIZER,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
  send_request(socket, node, command);
  /* The program's signals must go to its own threads. */
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &usual);
  const int failure = pthread_create(&link->listener, NULL, listen_to_lab, link);
  pthread_sigmask(SIG_SETMASK, &usual, NULL);
  if (failure == 0) return link;
  close(socket);
  free(link);
  return NULL;
}

void rocelab_link_close(struct link* link) {
  if (link == NULL || link->owner != getpid()) return;
  shutdown(link->socket, SHUT_RDWR);
  pthread_join(link->listener, NULL);
  close(link->socket);
  free(link);
}

doca_error_t rocelab_link_send(struct link* link, struct reply* reply, const char* line,
                               const void* bytes, size_t size) {
  if (link == NULL) return DOCA_ERROR_NOT_CONNECTED;
  if (link->owner != getpid())
    return rocelab_refuse(DOCA_ERROR_BAD_STATE,
                          "A forked child cannot use what its parent has opened. Fork first.");
  if (pthread_equal(pthread_self(), link->listener))
    return rocelab_refuse(DOCA_ERROR_BAD_STATE, "A trace handler cannot call the library.");
  if (strlen(line) + 1 + size > LONGEST_MESSAGE) return DOCA_ERROR_TOO_BIG;
  pthread_mutex_lock(&link->one_call);
  send_header(link->socket, 'C', strlen(line) + 1 + size);
  send_all(link->socket, line, strlen(line));
  send_all(link->socket, "\n", 1);
  send_all(link->socket, bytes, size);
  pthread_mutex_lock(&link->lock);
  while (link->answer.bytes == NULL && !link->is_closed)
    pthread_cond_wait(&link->changed, &link->lock);
  const struct reply answer = link->answer;
  link->answer.bytes = NULL;
  pthread_mutex_unlock(&link->lock);
  pthread_mutex_unlock(&link->one_call);

  if (answer.bytes == NULL) return DOCA_ERROR_NOT_CONNECTED;
  const doca_error_t result = (doca_error_t)answer.bytes[0];
  if (result == DOCA_SUCCESS && reply != NULL) {
    *reply = (struct reply){memmove(answer.bytes, answer.bytes + 1, answer.size), answer.size - 1};
  } else {
    free(answer.bytes);
  }
  return result;
}

doca_error_t rocelab_link_ask(struct link* link, struct reply* reply, const char* format, ...) {
  char* line = NULL;
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(&line, format, arguments);
  va_end(arguments);
  if (length < 0) return DOCA_ERROR_NO_MEMORY;
  const doca_error_t result = rocelab_link_send(link, reply, line, NULL, 0);
  free(line);
  return result;
}
