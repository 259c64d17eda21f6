/* The law. With r the rate as a share of the line, and T the threshold, a flow aims for an RTT of
 * T / sqrt(r). Slower flows put up with a longer queue, so they gain on faster ones until all are
 * equal, and the queue grows only with the root of their number. Each sample multiplies r by
 * 1 + ALPHA (1 - RTT / target), within MAX_DEC and MAX_INC, and adds a step. */
#include <doca_pcc_dev_event.h>

#include "ztr_setup.h"

enum {
  LONGEST_RTT = 1000000000,
  BUSY_RECEIVER = ONE / 10 * 9,
  LARGEST_JUMP = ONE / 2 * 3,
  MOST_BACKOFF = 6,
  MOST_PROBES = 30
};

struct flow {
  uint32_t rate;      /* In the windowed variant, a share of the largest window. */
  uint32_t least_rtt; /* Zero until the first sample. */
  uint32_t last_rtt;
  uint32_t probe_sent_at; /* In the windowed variant, when the last sample was taken. */
  uint32_t decreased_at;
  uint32_t migrate_at;
  uint32_t rx_bytes;
  uint32_t rx_time;
  uint32_t rx_load; /* The receiver's, out of ONE. */
  uint8_t probes_in_flight;
  uint8_t notified;
  uint8_t was_congested;
  uint8_t timeouts;   /* In a row. */
  uint8_t migrations; /* In a row. */
};
_Static_assert(sizeof(struct flow) <= sizeof(doca_pcc_dev_algo_ctxt_t), "the context is too big");

/* What one event's handling needs. */
struct call {
  struct flow* flow;
  const uint32_t* params;
  uint32_t* counters;
  doca_pcc_dev_results_t* results;
  uint32_t now;
  uint32_t port;
};

static uint32_t least(uint32_t a, uint32_t b) { return a < b ? a : b; }
static uint32_t most(uint32_t a, uint32_t b) { return a > b ? a : b; }

static void count(const struct call* call, uint32_t counter) {
  if (call->counters != NULL) call->counters[counter]++;
}

static void note_range(const struct call* call, uint32_t lowest, uint32_t highest, uint32_t value) {
  uint32_t* counters = call->counters;
  if (counters == NULL) return;
  counters[lowest] = counters[lowest] == 0 ? value : least(counters[lowest], value);
  counters[highest] = most(counters[highest], value);
}

static uint32_t gbps_of(const struct call* call) {
  return call->params[BW_G] != 0 ? call->params[BW_G]
                                 : most(doca_pcc_dev_get_port_speed(call->port), 1);
}

static uint32_t square_root(uint32_t value) {
  uint32_t root = 0;
  for (uint32_t bit = 1U << 15; bit != 0; bit >>= 1) {
    if ((root | bit) * (root | bit) <= value) root |= bit;
  }
  return root;
}

/* A path that is longer than half the threshold gets the excess on top, so that near and far flows
 * aim for one queue. The excess is capped, as a late joiner's least RTT includes a standing queue.
 */
static uint32_t target_of(const struct call* call) {
  const uint32_t threshold = call->params[THRESHOLD];
  const uint32_t excess =
      least(most(call->flow->least_rtt, threshold / 2) - threshold / 2, threshold);
  const uint64_t scaled =
      doca_pcc_dev_mult(threshold, 1 << 15) / square_root(most(call->flow->rate, 1) << 10);
  return (scaled < LONGEST_RTT ? (uint32_t)scaled : LONGEST_RTT) + excess;
}

static void decrease(const struct call* call, uint32_t factor, uint32_t counter) {
  struct flow* flow = call->flow;
  flow->rate = doca_pcc_dev_fxp_mult(flow->rate, factor);
  if (!flow->was_congested) flow->rate = least(flow->rate, call->params[FIRST_CONGESTION_RATE]);
  flow->was_congested = 1;
  flow->decreased_at = call->now;
  count(call, counter);
}

static void increase(const struct call* call, uint32_t factor) {
  struct flow* flow = call->flow;
  const bool quiet = call->now - flow->decreased_at >= call->params[HAI_PERIOD];
  flow->rate = doca_pcc_dev_fxp_mult(flow->rate, factor) + call->params[quiet ? HAI : AI];
  count(call, quiet ? HAI_STEPS : AI_STEPS);
}

/* A queue adds up the rate's error, and so does this law: on the RTT alone, the two would swing for
 * ever. Acting on where the RTT is heading damps that. A window needs no such help. */
static uint32_t factor_for(const struct call* call, uint32_t rtt, uint32_t target) {
  const uint32_t* params = call->params;
  const int64_t trend =
      WINDOWED || call->flow->last_rtt == 0 ? 0 : (int64_t)rtt - call->flow->last_rtt;
  const int64_t error = (int64_t)target - rtt - trend * params[DAMPING];
  const int64_t factor = ONE + error * params[ALPHA] / target;
  return factor < params[MAX_DEC]   ? params[MAX_DEC]
         : factor > params[MAX_INC] ? params[MAX_INC]
                                    : (uint32_t)factor;
}

/* The flow moves once it has sat behind a queue for a while, unless that queue is known to be the
 * receiver's. Only half of those that could move do, lest they all collide again elsewhere. It
 * waits longer after each move that did not help. */
static void consider_migration(const struct call* call, bool queueing) {
  struct flow* flow = call->flow;
  const uint32_t period = call->params[MIGRATION_PERIOD];
  const bool held_back = flow->rate < FULL_RATE / 4 * 3;
  if (!held_back) flow->migrations = 0;
  if (!held_back || (HEEDS_RX_RATE && flow->rx_load >= BUSY_RECEIVER)) {
    flow->migrate_at = call->now + period;
  } else if (queueing && (int32_t)(call->now - flow->migrate_at) >= 0) {
    if ((call->now * 0x9e3779b1U) >> 31 != 0) {
      rocelab_pcc_change_path(call->results);
      flow->migrations++;
      count(call, MIGRATIONS);
    }
    flow->migrate_at = call->now + least(period, LONGEST_RTT >> MOST_BACKOFF) *
                                       (1U << least(flow->migrations / 2U, MOST_BACKOFF));
  }
}

static void on_sample(const struct call* call, uint32_t rtt) {
  struct flow* flow = call->flow;
  const uint32_t* params = call->params;
  if (rtt == 0 || rtt > LONGEST_RTT) {
    count(call, RTT_INVALID);
    return;
  }
  flow->least_rtt = flow->least_rtt == 0 ? rtt : least(flow->least_rtt, rtt);
  const uint32_t target = target_of(call);
  const bool empty = rtt - flow->least_rtt < params[THRESHOLD] / 8;
  const uint32_t factor = flow->notified ? params[MAX_DEC] : factor_for(call, rtt, target);

  if (rtt > params[MAX_DELAY] && rtt > target && rtt >= flow->last_rtt) {
    decrease(call, ONE / 2, HYPER_DECREASES);
  } else if (WINDOWED && rtt > 2 * target) {
    decrease(call, ONE / 4 * 3, HYPER_DECREASES);
  } else if (factor < ONE) {
    decrease(call, factor, DECREASES);
  } else if (HEEDS_RX_RATE && empty && flow->rx_load < BUSY_RECEIVER) {
    /* If all its senders do the same, the receiver's link is just full. */
    increase(call,
             least((uint32_t)(doca_pcc_dev_mult(ONE, ONE) / most(flow->rx_load, 2)), LARGEST_JUMP));
    count(call, RX_RATE_JUMPS);
  } else {
    increase(call, factor);
  }
  if (MIGRATES) consider_migration(call, !empty);
  flow->last_rtt = rtt;
  flow->notified = 0;
  flow->timeouts = 0;

  count(call, RTT_SAMPLES);
  if (empty) count(call, EMPTY_RTT);
  if (call->counters != NULL) call->counters[RTT_SUM_US] += rtt / 1000;
  note_range(call, RTT_MIN, RTT_MAX, rtt);
  doca_pcc_dev_histogram_update(RTT_HISTOGRAM, rtt);
}

/* The notification point answers with the probe's time, its port's byte count, and its own clock.
 */
static void read_rx_rate(const struct call* call, doca_pcc_dev_event_t* event) {
  struct flow* flow = call->flow;
  const uint32_t bytes = doca_pcc_dev_get_rtt_req_recv_timestamp(event);
  const uint32_t time = doca_pcc_dev_get_rtt_resp_send_timestamp(event);
  const uint64_t capacity = doca_pcc_dev_mult((time - flow->rx_time) & 0x3fffffffU, gbps_of(call));
  const bool known = flow->least_rtt != 0 && capacity != 0 && bytes != time;
  const uint64_t load = known ? doca_pcc_dev_mult(bytes - flow->rx_bytes, 8 * ONE) / capacity : ONE;
  flow->rx_load = load < ONE ? (uint32_t)load : ONE;
  flow->rx_bytes = bytes;
  flow->rx_time = time;
}

static void ask_afresh(const struct call* call) {
  call->results->rtt_req = 1;
  call->flow->probes_in_flight = 0;
}

/* Of the probes of one wait, the first to be answered counts. */
static void on_answer(const struct call* call, doca_pcc_dev_event_t* event) {
  const uint32_t sent_at = doca_pcc_dev_get_rtt_req_send_timestamp(event);
  const bool spare =
      call->flow->probes_in_flight == 0 || (int32_t)(sent_at - call->flow->probe_sent_at) < 0;
  if (spare && call->flow->timeouts == 0 && call->flow->least_rtt != 0) {
    count(call, RTT_INVALID);
    return;
  }
  if (HEEDS_RX_RATE) read_rx_rate(call, event);
  on_sample(call, call->now - sent_at);
  ask_afresh(call);
}

/* A probe that is overdue is already news of a long queue: waiting for it would only lengthen that.
 * But it may only be lost, so another follows each time that the wait doubles. */
static void watch_probe(const struct call* call) {
  struct flow* flow = call->flow;
  const uint32_t waited = call->now - flow->probe_sent_at;
  const uint32_t overdue = most(target_of(call), flow->last_rtt / 2) / 2 * 3;
  if (waited >> least(flow->timeouts, MOST_BACKOFF) > call->params[RTT_TIMEOUT]) {
    count(call, RTT_TIMEOUTS);
    ask_afresh(call);
    if (flow->least_rtt != 0) {
      flow->timeouts = (uint8_t)least(flow->timeouts + 1U, MOST_BACKOFF);
    } else if (!flow->notified) {
      /* The peer has never answered, so CNPs and NACKs are all there is to go by. */
      increase(call, call->params[MAX_INC]);
    }
    flow->notified = 0;
  } else if (flow->least_rtt != 0 && waited > overdue) {
    if (call->params[TX_DEC]) decrease(call, call->params[MAX_DEC], TX_DECREASES);
    call->results->rtt_req = waited >> (flow->probes_in_flight - 1) > overdue;
  }
}

static void on_notification(const struct call* call, uint32_t counter, bool heeded) {
  count(call, counter);
  if (!heeded || call->params[DELAY_ONLY]) return;
  call->flow->notified = 1;
  if (call->flow->least_rtt == 0) decrease(call, call->params[MAX_DEC], DECREASES);
}

static void on_event(const struct call* call, doca_pcc_dev_event_t* event,
                     doca_pcc_dev_event_general_attr_t about) {
  struct flow* flow = call->flow;
  if (about.ev_type == DOCA_PCC_DEV_EVNT_ROCE_CNP) {
    on_notification(call, CNPS, call->params[CNP_VALID] != 0);
  } else if (about.ev_type == DOCA_PCC_DEV_EVNT_ROCE_NACK) {
    on_notification(call, NACKS, true);
  } else if (WINDOWED) {
    if (about.ev_type != DOCA_PCC_DEV_EVNT_ROCE_ACK) return;
    /* Once a round trip: only a packet that left after the last change can show its effect. */
    const uint32_t rtt = rocelab_pcc_get_ack_rtt(event);
    if (flow->least_rtt != 0 && call->now - flow->probe_sent_at < rtt) return;
    flow->probe_sent_at = call->now;
    on_sample(call, rtt);
  } else if (about.ev_type == DOCA_PCC_DEV_EVNT_RTT) {
    on_answer(call, event);
  } else if (about.flags & DOCA_PCC_DEV_TX_FLAG_RTT_REQ_SENT) {
    if (flow->probes_in_flight == 0) flow->probe_sent_at = call->now;
    flow->probes_in_flight = (uint8_t)least(flow->probes_in_flight + 1U, MOST_PROBES);
  } else if (about.ev_type == DOCA_PCC_DEV_EVNT_ROCE_TX && flow->probes_in_flight > 0) {
    watch_probe(call);
  }
}

doca_pcc_dev_error_t doca_pcc_dev_ztr_rttcc_algo(doca_pcc_dev_algo_ctxt_t* algo_ctxt,
                                                 doca_pcc_dev_event_t* event,
                                                 const doca_pcc_dev_attr_t* attr,
                                                 doca_pcc_dev_results_t* results) {
  const doca_pcc_dev_event_general_attr_t about = doca_pcc_dev_get_ev_attr(event);
  if (!ztr_owns_slot(about.port_num, attr->algo_slot)) return DOCA_PCC_DEV_STATUS_FAIL;
  struct flow* flow = (struct flow*)algo_ctxt;
  const struct call call = {flow,
                            doca_pcc_dev_get_algo_params(about.port_num, attr->algo_slot),
                            doca_pcc_dev_get_counters(about.port_num, attr->algo_slot),
                            results,
                            doca_pcc_dev_get_timestamp(event),
                            about.port_num};
  count(&call, EVENTS);
  results->rtt_req = 0;
  if (flow->rate == 0) {
    flow->rate = FULL_RATE;
    flow->decreased_at = call.now;
    flow->migrate_at = call.now;
    results->rtt_req = !WINDOWED;
  }
  on_event(&call, event, about);

  flow->rate = call.params[FIXED_RATE] != 0
                   ? call.params[FIXED_RATE]
                   : least(most(flow->rate, call.params[MIN_RATE]), FULL_RATE);
  note_range(&call, RATE_MIN, RATE_MAX, flow->rate);
  results->rate = flow->rate;
  if (WINDOWED && call.params[FIXED_RATE] == 0) {
    /* The largest window is what the port sends in twice the threshold. */
    const uint64_t largest = doca_pcc_dev_mult(call.params[THRESHOLD], gbps_of(&call)) / 4;
    const uint64_t window = (largest * flow->rate >> DOCA_PCC_DEV_LOG_MAX_RATE) + 1;
    rocelab_pcc_set_window(results, window < UINT32_MAX ? (uint32_t)window : UINT32_MAX);
    results->rate = FULL_RATE;
  }
  return DOCA_PCC_DEV_STATUS_OK;
}
