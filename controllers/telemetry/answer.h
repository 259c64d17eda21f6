/* What the receiver tells the sender, in the twelve bytes of a probe's answer. */
#ifndef ANSWER_H
#define ANSWER_H

#include <stdint.h>

struct answer {
  uint32_t sent_at; /* The probe's own timestamp, left big-endian, where the getter expects it. */
  uint32_t queue_bytes; /* The longest queue on the path. */
  uint32_t hops;
};

#endif
