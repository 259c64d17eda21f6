/* TIMELY (Mittal et al., SIGCOMM 2015), Algorithm 1, as a PCC program.
 *
 * ACK events carry no RTT, so the samples come from probes, one in flight at a time. The age of
 * one that is long overdue is taken as a sample, since its answer would come too late. */
#include "../controller.h"

enum { EWMA, BETA, T_LOW, T_HIGH, MIN_RTT, AI, MIN_RATE, PARAM_COUNT };
enum { STEPS_BEFORE_HYPER = 5, HYPER_STEPS = 5 };

static const struct parameter PARAMETERS[PARAM_COUNT] = {
    [EWMA] = {57344, 0, ONE, "EWMA, weight of the newest difference, out of 65536"},
    [BETA] = {52429, 0, ONE, "BETA, size of a cut, out of 65536"},
    [T_LOW] = {50000, 0, SECOND, "T_LOW, ns under which it always increases"},
    [T_HIGH] = {500000, 1, SECOND, "T_HIGH, ns over which it always cuts"},
    [MIN_RTT] = {20000, 1, SECOND, "MIN_RTT, ns that normalise the gradient"},
    [AI] = {524, 0, FULL_RATE, "AI, additive step"},
    [MIN_RATE] = {10486, 1, FULL_RATE, "MIN_RATE, the floor"},
};

const struct law LAW = {"TIMELY", 0xd1,
                        1U << DOCA_PCC_DEV_EVNT_ROCE_ACK | 1U << DOCA_PCC_DEV_EVNT_ROCE_CNP,
                        PARAMETERS, PARAM_COUNT};

struct flow {
  uint32_t rate;
  uint32_t previous_rtt;
  int32_t rtt_diff;
  uint32_t increases; /* In a row. */
  struct prober prober;
};

/* By BETA times part / whole. */
static void cut(struct flow* flow, uint32_t part, uint32_t whole, const uint32_t* params) {
  const uint64_t share = doca_pcc_dev_mult(part, params[BETA]) / whole;
  flow->rate = share >= ONE ? 0 : doca_pcc_dev_fxp_mult(flow->rate, ONE - share);
  flow->increases = 0;
}

static void on_sample(struct flow* flow, uint32_t rtt, const uint32_t* params) {
  const int64_t difference = flow->previous_rtt == 0 ? 0 : (int64_t)rtt - flow->previous_rtt;
  flow->rtt_diff += (int32_t)((difference - flow->rtt_diff) * params[EWMA] / ONE);
  flow->previous_rtt = rtt;
  if (rtt > params[T_HIGH]) {
    cut(flow, rtt - params[T_HIGH], rtt, params);
  } else if (rtt < params[T_LOW] || flow->rtt_diff <= 0) {
    flow->rate += params[AI] * (flow->increases++ < STEPS_BEFORE_HYPER ? 1 : HYPER_STEPS);
  } else {
    cut(flow, (uint32_t)flow->rtt_diff, params[MIN_RTT], params);
  }
}

uint32_t on_event(doca_pcc_dev_algo_ctxt_t* context, const struct event* event,
                  const uint32_t* params, doca_pcc_dev_results_t* results) {
  struct flow* flow = (struct flow*)context;
  if (flow->rate == 0) flow->rate = FULL_RATE;
  const uint32_t overdue =
      keep_probing(&flow->prober, event, flow->previous_rtt + 3 * params[T_LOW], results);
  if (overdue != 0) on_sample(flow, overdue, params);
  if (event->type == DOCA_PCC_DEV_EVNT_RTT)
    on_sample(flow, event->now - doca_pcc_dev_get_rtt_req_send_timestamp(event->raw), params);
  return flow->rate = clamp(flow->rate, params[MIN_RATE], FULL_RATE);
}
