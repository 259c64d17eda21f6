/* Runs commands in a guest, one at a time, for whoever is at the other end of a virtio port.
 * guest_command.cpp describes what the two say. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_BODY = 1 << 18, CHUNK = 8192, MOST_WORDS = 4096 };
enum { PORT, INPUT, OUTPUT, ERRORS, ENDED, FILE_COUNT };

struct agent {
  struct pollfd files[FILE_COUNT];
  pid_t child; /* Or 0. */
  bool has_terminal;
  size_t heard;
  size_t input_size;
  size_t input_written;
  char line[2 * LONGEST_BODY];
  char body[LONGEST_BODY];
  char input[LONGEST_BODY];
};

/* A client's first bytes can overtake the news that it has come, so this waits a second for that.
 */
static bool has_client(const struct agent* agent) {
  struct pollfd port = {agent->files[PORT].fd, 0, 0};
  for (int tries = 0; tries < 100; ++tries) {
    if (poll(&port, 1, 0) == 0) return true;
    usleep(10000);
  }
  return false;
}

static void say(const struct agent* agent, char kind, const char* body, size_t size) {
  char line[2 * CHUNK + 2] = {kind};
  size_t length = 1;
  for (size_t i = 0; i < size; ++i) {
    line[length++] = (char)('a' + ((unsigned char)body[i] >> 4));
    line[length++] = (char)('a' + (body[i] & 15));
  }
  line[length++] = '\n';
  for (size_t sent = 0; sent < length;) {
    struct pollfd port = {agent->files[PORT].fd, POLLOUT, 0};
    poll(&port, 1, -1);
    if ((port.revents & POLLHUP) && !has_client(agent)) return;
    const ssize_t more = write(port.fd, line + sent, length - sent);
    if (more > 0) sent += (size_t)more;
  }
}

static void shut(struct pollfd* file) {
  if (file->fd >= 0) close(file->fd);
  file->fd = -1;
}

/* What it has left in the background runs on, and must not die of a closed pipe. */
static void let_go(struct agent* agent) {
  shut(&agent->files[INPUT]);
  for (int which = OUTPUT; which <= ERRORS; ++which) {
    const int file = agent->files[which].fd;
    const pid_t helper = file < 0 || agent->has_terminal ? -1 : fork();
    if (helper == 0) {
      if (fork() != 0) _exit(0);
      fcntl(file, F_SETFL, 0);
      while (read(file, agent->body, CHUNK) > 0) {
      }
      _exit(0);
    }
    if (helper > 0) waitpid(helper, NULL, 0);
    shut(&agent->files[which]);
  }
  shut(&agent->files[ENDED]);
  agent->child = 0;
  agent->input_size = 0;
}

static void abandon(struct agent* agent) {
  if (agent->child == 0) return;
  kill(-agent->child, SIGKILL);
  waitpid(agent->child, NULL, 0);
  let_go(agent);
}

static struct winsize window_of(const char* text) {
  char* rest = NULL;
  struct winsize window = {0};
  window.ws_row = (unsigned short)strtoul(text, &rest, 10);
  window.ws_col = (unsigned short)strtoul(rest, NULL, 10);
  return window;
}

static void become(char** words) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  execvp(words[0], words);
  const bool is_missing = errno == ENOENT;
  fprintf(stderr, "%s: %s\n", words[0], is_missing ? "command not found" : strerror(errno));
  _exit(is_missing ? 127 : 126);
}

static void start_on_pipes(struct agent* agent, char** words) {
  int pipes[3][2];
  for (int stream = 0; stream < 3; ++stream) {
    if (pipe2(pipes[stream], O_CLOEXEC) != 0) abort();
  }
  agent->child = fork();
  if (agent->child == 0) {
    setsid();
    for (int stream = 0; stream < 3; ++stream) dup2(pipes[stream][stream != 0], stream);
    become(words);
  }
  for (int stream = 0; stream < 3; ++stream) {
    close(pipes[stream][stream != 0]);
    agent->files[INPUT + stream].fd = pipes[stream][stream == 0];
  }
}

static void start(struct agent* agent, size_t size) {
  char* words[MOST_WORDS] = {0};
  size_t count = 0;
  for (size_t at = 0; at < size && count + 1 < MOST_WORDS; at += strlen(agent->body + at) + 1)
    words[count++] = agent->body + at;
  if (count < 4) return;
  abandon(agent);
  say(agent, 'R', words[0], strnlen(words[0], CHUNK));
  setenv("TERM", words[2], 1);
  agent->has_terminal = words[1][0] != '\0';
  if (agent->has_terminal) {
    const struct winsize window = window_of(words[1]);
    agent->child = forkpty(&agent->files[OUTPUT].fd, NULL, NULL, &window);
    if (agent->child == 0) become(words + 3);
    agent->files[INPUT].fd = dup(agent->files[OUTPUT].fd);
  } else {
    start_on_pipes(agent, words + 3);
  }
  if (agent->child < 0) {
    let_go(agent);
    say(agent, 'X', "126", 3);
    return;
  }
  for (int which = INPUT; which <= ERRORS; ++which)
    fcntl(agent->files[which].fd, F_SETFL, O_NONBLOCK);
  agent->files[ENDED].fd = (int)syscall(SYS_pidfd_open, agent->child, 0);
}

static void obey(struct agent* agent, const char* line, size_t length) {
  const size_t size = length / 2 - (length > 0 && length % 2 == 0);
  for (size_t i = 0; i < size; ++i)
    agent->body[i] = (char)((line[2 * i + 1] - 'a') * 16 + line[2 * i + 2] - 'a');
  agent->body[size] = '\0';
  if (line[0] == 'R') start(agent, size);
  if (agent->child == 0) return;
  if (line[0] == 'S') kill(-agent->child, (int)strtol(agent->body, NULL, 10));
  if (line[0] == 'W') {
    const struct winsize window = window_of(agent->body);
    ioctl(agent->files[OUTPUT].fd, TIOCSWINSZ, &window);
  }
  if (line[0] != 'I') return;
  if (size == 0) shut(&agent->files[INPUT]);
  memcpy(agent->input, agent->body, size);
  agent->input_size = size;
  agent->input_written = 0;
}

static void hear(struct agent* agent) {
  if (agent->heard == sizeof(agent->line)) agent->heard = 0;
  const ssize_t size =
      read(agent->files[PORT].fd, agent->line + agent->heard, sizeof(agent->line) - agent->heard);
  if (size == 0 && (agent->child == 0 || !has_client(agent))) {
    /* Nobody is there, and poll would go on saying so. The driver signals any change. */
    abandon(agent);
    sigset_t change;
    sigemptyset(&change);
    sigaddset(&change, SIGIO);
    sigwaitinfo(&change, NULL);
  }
  if (size <= 0) return;
  agent->heard += (size_t)size;
  for (const char* end; (end = memchr(agent->line, '\n', agent->heard)) != NULL;) {
    const size_t length = (size_t)(end - agent->line);
    obey(agent, agent->line, length);
    agent->heard -= length + 1;
    memmove(agent->line, end + 1, agent->heard);
  }
}

static void feed(struct agent* agent) {
  const ssize_t written = write(agent->files[INPUT].fd, agent->input + agent->input_written,
                                agent->input_size - agent->input_written);
  if (written < 0 && errno != EAGAIN) shut(&agent->files[INPUT]);
  if (written <= 0) return;
  agent->input_written += (size_t)written;
  if (agent->input_written < agent->input_size) return;
  agent->input_size = 0;
  say(agent, 'A', "", 0);
}

/* Returns whether there was any. */
static bool pass_output(struct agent* agent, int which) {
  char bytes[CHUNK];
  const ssize_t size = read(agent->files[which].fd, bytes, sizeof(bytes));
  if (size > 0) say(agent, which == OUTPUT ? 'O' : 'E', bytes, (size_t)size);
  if (size == 0 || (size < 0 && errno != EAGAIN)) shut(&agent->files[which]);
  return size > 0;
}

static void finish(struct agent* agent) {
  enum { CHUNKS_IN_A_PIPE = 32 };
  int status = 0;
  waitpid(agent->child, &status, 0);
  for (int which = OUTPUT; which <= ERRORS; ++which) {
    for (int left = CHUNKS_IN_A_PIPE; left > 0 && pass_output(agent, which);) --left;
  }
  let_go(agent);
  char text[16];
  const int size = snprintf(text, sizeof(text), "%d",
                            WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  say(agent, 'X', text, (size_t)size);
}

int main(int argc, char** argv) {
  static struct agent agent;
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGIO);
  sigaddset(&held, SIGPIPE);
  sigprocmask(SIG_BLOCK, &held, NULL);
  for (int which = 0; which < FILE_COUNT; ++which)
    agent.files[which] = (struct pollfd){-1, POLLIN, 0};
  agent.files[INPUT].events = POLLOUT;
  const int port = agent.files[PORT].fd = argc == 2 ? open(argv[1], O_RDWR | O_CLOEXEC) : -1;
  if (port < 0) return 1;
  fcntl(port, F_SETOWN, getpid());
  fcntl(port, F_SETFL, O_ASYNC | O_NONBLOCK);
  for (;;) {
    struct pollfd files[FILE_COUNT];
    memcpy(files, agent.files, sizeof(files));
    if (agent.input_size == 0) files[INPUT].fd = -1;
    poll(files, FILE_COUNT, -1);
    if (files[INPUT].revents) feed(&agent);
    if (files[OUTPUT].revents) pass_output(&agent, OUTPUT);
    if (files[ERRORS].revents) pass_output(&agent, ERRORS);
    if (files[ENDED].revents) finish(&agent);
    if (files[PORT].revents) hear(&agent);
  }
}
