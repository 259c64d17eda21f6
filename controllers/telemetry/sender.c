/* The sender's half of a pair that steers by switch telemetry, and so needs neither ECN nor a guess
 * at the path's base RTT.
 *
 * Each answer gives the longest queue on the path. Its growth since the last answer, over the time
 * between them, is by how much the senders exceed the link. Each takes off its share of that, and
 * of what it takes to bring the queue to a target within a few round trips. */
#include "../controller.h"
#include "answer.h"

enum { TARGET_QUEUE, AI, MIN_RATE, PATIENCE, PARAM_COUNT };
enum { ROUNDS_TO_SETTLE = 4, LARGEST_INCREASE = ONE / 8 };

static const struct parameter PARAMETERS[PARAM_COUNT] = {
    [TARGET_QUEUE] = {50000, 0, 1 << 30, "TARGET_QUEUE, bytes of queue to aim for"},
    [AI] = {512, 0, FULL_RATE, "AI, rate added for each answer"},
    [MIN_RATE] = {1024, 1, FULL_RATE, "MIN_RATE, the floor"},
    [PATIENCE] = {100000, 1000, SECOND, "PATIENCE, ns to wait for an answer before halving"},
};

const struct law LAW = {"Queue telemetry", 0xd3,
                        1U << DOCA_PCC_DEV_EVNT_ROCE_ACK | 1U << DOCA_PCC_DEV_EVNT_ROCE_CNP,
                        PARAMETERS, PARAM_COUNT};

struct flow {
  uint32_t rate;
  uint32_t queue;
  uint32_t answered_at;
  uint32_t answers;
  struct prober prober;
};

static void on_answer(struct flow* flow, const struct event* event, const uint32_t* params) {
  const struct answer* answer = (const struct answer*)doca_pcc_dev_get_rtt_raw_data(event->raw);
  const int64_t capacity = (int64_t)doca_pcc_dev_mult(event->now - flow->answered_at,
                                                      doca_pcc_dev_get_port_speed(event->port)) /
                           8;
  if (flow->answers++ > 0 && capacity > 0) {
    const int64_t growth = (int64_t)answer->queue_bytes - flow->queue;
    const int64_t excess =
        growth + ((int64_t)answer->queue_bytes - params[TARGET_QUEUE]) / ROUNDS_TO_SETTLE;
    /* Half of it, since the last change has only half shown yet. */
    int64_t change = -excess * ONE / capacity / 2;
    if (change > LARGEST_INCREASE) change = LARGEST_INCREASE;
    if (change < -ONE / 2) change = -ONE / 2;
    flow->rate = doca_pcc_dev_fxp_mult(flow->rate, ONE + change) + params[AI];
  }
  flow->queue = answer->queue_bytes;
  flow->answered_at = event->now;
}

uint32_t on_event(doca_pcc_dev_algo_ctxt_t* context, const struct event* event,
                  const uint32_t* params, doca_pcc_dev_results_t* results) {
  struct flow* flow = (struct flow*)context;
  if (flow->rate == 0) flow->rate = FULL_RATE;
  if (keep_probing(&flow->prober, event, params[PATIENCE], results) != 0) flow->rate /= 2;
  if (event->type == DOCA_PCC_DEV_EVNT_RTT) on_answer(flow, event, params);
  return flow->rate = clamp(flow->rate, params[MIN_RATE], FULL_RATE);
}
