/* A controller that listens to CNPs. A rate is a share of the link's: FULL_RATE is all of it.
 * Times are in nanoseconds, on a clock that wraps, so only their differences mean anything. */
#include <doca_pcc_dev.h>
#include <doca_pcc_dev_algo_access.h>
#include <doca_pcc_dev_event.h>
#include <doca_pcc_dev_services.h>

enum { FLOOR, KEPT, STEP, QUIET, PARAMETERS };
enum { CUTS, COUNTERS };
enum { SLOT = 0, ONE = 1 << 16, FULL_RATE = DOCA_PCC_DEV_MAX_RATE, SECOND = 1000000000 };

/* The card keeps one of these for each flow. It starts as zeros. */
struct flow {
  uint32_t rate;
  uint32_t changed_at; /* By a cut or by a step. */
};

static uint32_t decreased(uint32_t rate, const uint32_t* parameters) {
  // SOLUTION BEGIN (4, decrease) Keep the share KEPT, which is out of ONE. There is no float here.
  // SOLUTION STAND-IN return rate;
  return doca_pcc_dev_fxp_mult(parameters[KEPT], rate);
  // SOLUTION END
}

static uint32_t step_for(uint32_t rate, const uint32_t* parameters) {
  // SOLUTION BEGIN (6, fairness) Make a step that does not favour a flow that is already fast.
  // SOLUTION STAND-IN return rate / 64 + 1;
  (void)rate;
  return parameters[STEP];
  // SOLUTION END
}

static uint32_t increased(uint32_t rate, const uint32_t* parameters) {
  // SOLUTION BEGIN (5, increase) Go up by one step.
  // SOLUTION STAND-IN return rate;
  return rate + step_for(rate, parameters);
  // SOLUTION END
}

static int is_step_due(const struct flow* flow, uint32_t now, const uint32_t* parameters) {
  // SOLUTION BEGIN (7, incast) Step only once the rate has not changed for QUIET.
  // SOLUTION STAND-IN return 1;
  return now - flow->changed_at >= parameters[QUIET];
  // SOLUTION END
}

void doca_pcc_dev_user_algo(doca_pcc_dev_algo_ctxt_t* algo_ctxt, doca_pcc_dev_event_t* event,
                            const doca_pcc_dev_attr_t* attr, doca_pcc_dev_results_t* results) {
  if (attr->algo_slot != SLOT) {
    doca_pcc_dev_default_internal_algo(algo_ctxt, event, attr, results);
    return;
  }
  struct flow* const flow = (struct flow*)algo_ctxt;
  const doca_pcc_dev_event_general_attr_t about = doca_pcc_dev_get_ev_attr(event);
  const uint32_t* const parameters = doca_pcc_dev_get_algo_params(about.port_num, SLOT);
  uint32_t* const counters = doca_pcc_dev_get_counters(about.port_num, SLOT);
  const uint32_t now = doca_pcc_dev_get_timestamp(event);
  if (flow->rate == 0) *flow = (struct flow){FULL_RATE, now};

  if (about.ev_type == DOCA_PCC_DEV_EVNT_ROCE_CNP) {
    flow->rate = decreased(flow->rate, parameters);
    flow->changed_at = now;
    if (counters != NULL && counters[CUTS]++ == 0)
      doca_pcc_dev_printf("first cut, to %u\n", flow->rate);
  } else if (about.ev_type == DOCA_PCC_DEV_EVNT_ROCE_TX && is_step_due(flow, now, parameters)) {
    flow->rate = increased(flow->rate, parameters);
    flow->changed_at = now;
  }
  if (flow->rate < parameters[FLOOR]) flow->rate = parameters[FLOOR];
  if (flow->rate > FULL_RATE) flow->rate = FULL_RATE;
  results->rate = flow->rate;
}

#define TEXT(text) sizeof(text), (uint64_t)(text)

void doca_pcc_dev_user_init(uint32_t* disable_event_bitmask) {
  const struct doca_pcc_dev_algo_meta_data about = {0xc0, 1, 0, TEXT("Cut and step")};
  doca_pcc_dev_algo_init_metadata(0, &about, PARAMETERS, COUNTERS);
  /* The default, the most and the least. */
  doca_pcc_dev_algo_init_param(0, FLOOR, 1024, FULL_RATE, 1, 1, TEXT("FLOOR, the least rate"));
  doca_pcc_dev_algo_init_param(0, KEPT, ONE * 9 / 10, ONE, ONE / 2, 1,
                               TEXT("KEPT, what a cut leaves"));
  doca_pcc_dev_algo_init_param(0, STEP, 3072, FULL_RATE, 1, 1, TEXT("STEP, what a step adds"));
  doca_pcc_dev_algo_init_param(0, QUIET, 50000, SECOND, 0, 1, TEXT("QUIET, before a step"));
  doca_pcc_dev_algo_init_counter(0, CUTS, UINT32_MAX, 2, TEXT("CUTS, CNPs that were acted on"));
  for (uint32_t port = 0; port < DOCA_PCC_DEV_MAX_NUM_PORTS; ++port)
    doca_pcc_dev_init_algo_slot(port, SLOT, 0, 1);
  *disable_event_bitmask = 1U << DOCA_PCC_DEV_EVNT_ROCE_ACK;
}

doca_pcc_dev_error_t doca_pcc_dev_user_set_algo_params(uint32_t port_num, uint32_t algo_slot,
                                                       uint32_t param_id_base, uint32_t param_num,
                                                       const uint32_t* new_param_values,
                                                       uint32_t* params) {
  (void)params;
  uint32_t* const all = doca_pcc_dev_get_algo_params(port_num, algo_slot);
  for (uint32_t at = 0; at < param_num; ++at) all[param_id_base + at] = new_param_values[at];
  return DOCA_PCC_DEV_STATUS_OK;
}
