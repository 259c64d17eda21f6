/* Writes matches, actions and forwards as src/lab/card/flow_calls.h reads them. */
#include <inttypes.h>

#include "flow.h"

/* What a pipe must have selected for a field to be meant. */
enum needs { NOTHING, IP4, L4, ROCE };

#define FIELD(name, member, is_big_endian, needs)                                                 \
  {                                                                                               \
    name, offsetof(struct doca_flow_match, member), sizeof(((struct doca_flow_match*)0)->member), \
        is_big_endian, needs                                                                      \
  }

static const struct field {
  const char* name;
  size_t offset;
  size_t size;
  bool is_big_endian;
  enum needs needs;
} FIELDS[] = {
    FIELD("port", parser_meta.port_id, false, NOTHING),
    FIELD("port", parser_meta.port_meta, false, NOTHING),
    FIELD("random", parser_meta.random, false, NOTHING),
    FIELD("l3_type", parser_meta.outer_l3_type, false, NOTHING),
    FIELD("l4_type", parser_meta.outer_l4_type, false, NOTHING),
    FIELD("meta", meta.pkt_meta, false, NOTHING),
    FIELD("src_mac", outer.eth.src_mac, true, NOTHING),
    FIELD("dst_mac", outer.eth.dst_mac, true, NOTHING),
    FIELD("eth_type", outer.eth.type, true, NOTHING),
    FIELD("src_ip", outer.ip4.src_ip, true, IP4),
    FIELD("dst_ip", outer.ip4.dst_ip, true, IP4),
    FIELD("tos", outer.ip4.dscp_ecn, true, IP4),
    FIELD("next_proto", outer.ip4.next_proto, true, IP4),
    FIELD("ttl", outer.ip4.ttl, true, IP4),
    FIELD("src_port", outer.transport.src_port, true, L4),
    FIELD("dst_port", outer.transport.dst_port, true, L4),
    FIELD("opcode", outer.roce_v2.bth.opcode, true, ROCE),
    FIELD("dest_qp", outer.roce_v2.bth.dest_qp, true, ROCE),
};
static const struct field* const FIELDS_END = FIELDS + sizeof(FIELDS) / sizeof(FIELDS[0]);

static uint64_t value_of(const struct field* field, const struct doca_flow_match* match) {
  const uint8_t* const bytes = (const uint8_t*)match + field->offset;
  const bool is_first_highest = field->is_big_endian || BYTE_ORDER == BIG_ENDIAN;
  uint64_t value = 0;
  for (size_t at = 0; at < field->size; ++at)
    value = value << 8 | bytes[is_first_highest ? at : field->size - 1 - at];
  return value;
}

static bool selects(const struct doca_flow_match* match, enum needs needs) {
  if (match == NULL) return false;
  const enum doca_flow_l4_type_ext l4 = match->outer.l4_type_ext;
  return needs == NOTHING || (needs == IP4 && match->outer.l3_type == DOCA_FLOW_L3_TYPE_IP4) ||
         (needs == L4 && l4 != DOCA_FLOW_L4_TYPE_EXT_NONE) ||
         (needs == ROCE && l4 == DOCA_FLOW_L4_TYPE_EXT_ROCE_V2);
}

void rocelab_flow_put_template(FILE* out, const char* prefix, const struct doca_flow_match* value,
                               const struct doca_flow_match* mask) {
  for (const struct field* field = FIELDS; field < FIELDS_END; ++field) {
    const uint64_t ones = (UINT64_C(1) << 8 * field->size) - 1;
    const uint64_t given = value_of(field, value);
    const uint64_t bits = mask != NULL ? value_of(field, mask) : given != 0 ? ones : 0;
    if (bits == 0) continue;
    if (!selects(value, field->needs) && !selects(mask, field->needs)) {
      fprintf(stderr, "rocelab: A pipe's %s is ignored, since its outer.%s does not select it.\n",
              field->name, field->needs == IP4 ? "l3_type" : "l4_type_ext");
    } else if (given == ones) {
      fprintf(out, " %s.%s=*/%" PRIx64, prefix, field->name, bits);
    } else {
      fprintf(out, " %s.%s=%" PRIx64 "/%" PRIx64, prefix, field->name, given, bits);
    }
  }
}

void rocelab_flow_put_values(FILE* out, const char* prefix, const struct doca_flow_match* value) {
  for (const struct field* field = FIELDS; value != NULL && field < FIELDS_END; ++field) {
    if (value_of(field, value) != 0)
      fprintf(out, " %s.%s=%" PRIx64, prefix, field->name, value_of(field, value));
  }
}

static void put_queues(FILE* out, const struct doca_flow_fwd* fwd) {
  const bool is_old = fwd->rss_queues != NULL;
  const uint16_t* const queues = is_old ? fwd->rss_queues : fwd->rss.queues_array;
  const int count = is_old ? fwd->num_of_queues : fwd->rss.nr_queues;
  fputs("rss:", out);
  for (int at = 0; queues != NULL && at < count; ++at) fprintf(out, "%x,", queues[at]);
}

void rocelab_flow_put_forward(FILE* out, const char* key, const struct doca_flow_fwd* fwd) {
  fprintf(out, " %s=", key);
  switch (fwd != NULL ? fwd->type : DOCA_FLOW_FWD_NONE) {
    case DOCA_FLOW_FWD_RSS:
      put_queues(out, fwd);
      break;
    case DOCA_FLOW_FWD_PORT:
      if (fwd->port_id == UINT16_MAX) {
        fputs("changeable", out);
      } else {
        fprintf(out, "port:%x", fwd->port_id);
      }
      break;
    case DOCA_FLOW_FWD_PIPE:
      fprintf(out, "pipe:%zx", number_of(fwd->next_pipe));
      break;
    case DOCA_FLOW_FWD_HASH_PIPE:
      fprintf(out, "pipe:%zx", number_of(fwd->hash_pipe.pipe));
      break;
    case DOCA_FLOW_FWD_DROP:
      fputs("drop", out);
      break;
    case DOCA_FLOW_FWD_CHANGEABLE:
      fputs("changeable", out);
      break;
    default:
      fputs("none", out);
  }
}

struct doca_flow_match rocelab_flow_fields_of(const struct doca_flow_actions* actions) {
  if (actions == NULL) return (struct doca_flow_match){0};
  return (struct doca_flow_match){.meta = actions->meta, .outer = actions->outer};
}
