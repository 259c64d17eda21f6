/* DCQCN (Zhu et al., SIGCOMM 2015) as a PCC program, with ConnectX's periods.
 *
 * A program has no timers, so each event first catches up with those that have run out. For the
 * same reason the floor is high: a flow that hardly sends has no events to be raised by. There is
 * no byte counter; hyper increase follows the additive rounds. */
#include "../controller.h"

enum {
  G,
  ALPHA_PERIOD,
  CUT_PERIOD,
  INCREASE_PERIOD,
  RECOVERY_ROUNDS,
  AI,
  HAI,
  MIN_RATE,
  PARAM_COUNT
};

static const struct parameter PARAMETERS[PARAM_COUNT] = {
    [G] = {256, 1, ONE - 1, "G, alpha's gain, out of 65536"},
    [ALPHA_PERIOD] = {1000, 100, SECOND, "ALPHA_PERIOD, ns between alpha's updates"},
    [CUT_PERIOD] = {4000, 0, SECOND, "CUT_PERIOD, least ns between cuts"},
    [INCREASE_PERIOD] = {300000, 1000, SECOND / 4,
                         "INCREASE_PERIOD, ns between increases, at 40G or more"},
    [RECOVERY_ROUNDS] = {1, 0, 1000, "RECOVERY_ROUNDS, increases that leave the target alone"},
    [AI] = {210, 0, FULL_RATE, "AI, additive step"},
    [HAI] = {2100, 0, FULL_RATE, "HAI, hyper step"},
    [MIN_RATE] = {10486, 1, FULL_RATE, "MIN_RATE, the floor"},
};

const struct law LAW = {"DCQCN", 0xd0,
                        1U << DOCA_PCC_DEV_EVNT_ROCE_ACK | 1U << DOCA_PCC_DEV_EVNT_RTT, PARAMETERS,
                        PARAM_COUNT};

struct flow {
  uint32_t rate;
  uint32_t target;
  uint32_t alpha; /* Out of ONE. */
  uint32_t limited;
  uint32_t rounds; /* Increases since the last cut. */
  uint32_t notified_at;
  uint32_t cut_at;
  uint32_t increased_at;
};

static uint32_t power(uint32_t base, uint32_t exponent) {
  uint32_t result = ONE;
  for (; exponent != 0; exponent >>= 1, base = doca_pcc_dev_fxp_mult(base, base)) {
    if (exponent & 1) result = doca_pcc_dev_fxp_mult(result, base);
  }
  return result;
}

static void increase(struct flow* flow, const uint32_t* params) {
  if (flow->rounds >= params[RECOVERY_ROUNDS])
    flow->target += params[flow->rounds == params[RECOVERY_ROUNDS] ? AI : HAI];
  flow->target = clamp(flow->target, 1, FULL_RATE);
  flow->rate = (flow->rate + flow->target + 1) / 2;
  flow->rounds++;
  flow->limited = flow->rate < FULL_RATE;
}

static void on_cnp(struct flow* flow, uint32_t now, const uint32_t* params) {
  if (flow->limited) {
    const uint32_t periods = (now - flow->notified_at) / params[ALPHA_PERIOD];
    if (periods > 0)
      flow->alpha = doca_pcc_dev_fxp_mult(flow->alpha, power(ONE - params[G], periods)) + params[G];
    flow->notified_at += periods * params[ALPHA_PERIOD];
    if (now - flow->cut_at < params[CUT_PERIOD]) return;
  } else {
    flow->alpha = ONE;
    flow->notified_at = now;
  }
  /* A run of cuts leaves the target where the first found it. */
  if (flow->rounds > 0) flow->target = flow->rate;
  flow->rate =
      clamp(doca_pcc_dev_fxp_mult(flow->rate, ONE - flow->alpha / 2), params[MIN_RATE], FULL_RATE);
  flow->limited = 1;
  flow->rounds = 0;
  flow->cut_at = flow->increased_at = now;
}

uint32_t on_event(doca_pcc_dev_algo_ctxt_t* context, const struct event* event,
                  const uint32_t* params, doca_pcc_dev_results_t* results) {
  (void)results;
  struct flow* flow = (struct flow*)context;
  if (flow->rate == 0) flow->rate = flow->target = FULL_RATE;
  /* A slow link's queue takes longer to drain, and a flow must hear of it before it recovers. */
  const uint32_t period =
      params[INCREASE_PERIOD] * (40 / clamp(doca_pcc_dev_get_port_speed(event->port), 10, 40));
  /* A merged event can be a little older than the one before it, hence the sign. */
  while (flow->limited && (int32_t)(event->now - flow->increased_at) >= (int32_t)period) {
    increase(flow, params);
    flow->increased_at += period;
  }
  if (event->type == DOCA_PCC_DEV_EVNT_ROCE_CNP) on_cnp(flow, event->now, params);
  return flow->rate;
}
