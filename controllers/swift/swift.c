/* Swift (Kumar et al., SIGCOMM 2020) as a PCC program.
 *
 * A card has no window to set, so the window is kept as a number, and the flow is paced at
 * cwnd / RTT. The samples come from probes, one in flight at a time, so each stands for a whole
 * round trip. While a probe is overdue, its age stands in for the RTT: that is how a real window
 * would hold a flow back when its ACKs are late. */
#include "../controller.h"

enum { BASE_TARGET, FS_RANGE, AI, BETA, MAX_MDF, PROBE_TIMEOUT, PARAM_COUNT };
enum { PACKET = 1024, LEAST_WINDOW = 64, SCALED_WINDOW = 100 * PACKET };

static const struct parameter PARAMETERS[PARAM_COUNT] = {
    [BASE_TARGET] = {20000, 1000, SECOND / 100, "BASE_TARGET, ns of RTT for a large window"},
    [FS_RANGE] = {30000, 0, SECOND / 100, "FS_RANGE, ns added for a window of one packet"},
    [AI] = {PACKET, 1, 1 << 20, "AI, bytes added in a round trip"},
    [BETA] = {52429, 0, ONE, "BETA, size of a cut, out of 65536"},
    [MAX_MDF] = {ONE / 2, 0, ONE - 1, "MAX_MDF, largest cut, out of 65536"},
    [PROBE_TIMEOUT] = {1000000, 1000, SECOND, "PROBE_TIMEOUT, ns until a probe counts as lost"},
};

const struct law LAW = {"Swift", 0xd2,
                        1U << DOCA_PCC_DEV_EVNT_ROCE_ACK | 1U << DOCA_PCC_DEV_EVNT_ROCE_CNP,
                        PARAMETERS, PARAM_COUNT};

struct flow {
  uint32_t cwnd; /* Bytes. */
  uint32_t rtt;
  uint32_t lost;
  struct prober prober;
};

/* Smaller windows mean more flows, and get a longer target: FS_RANGE / sqrt(packets). */
static uint32_t target_of(const struct flow* flow, const uint32_t* params) {
  const uint32_t packets = clamp(flow->cwnd, PACKET, SCALED_WINDOW) * (ONE / PACKET);
  const uint32_t scale = doca_pcc_dev_fxp_power2(-doca_pcc_dev_fxp_log2(packets) / 2);
  return params[BASE_TARGET] + doca_pcc_dev_fxp_mult(params[FS_RANGE], scale);
}

static void on_sample(struct flow* flow, uint32_t rtt, const uint32_t* params) {
  const uint32_t target = target_of(flow, params);
  uint32_t cut = flow->lost ? params[MAX_MDF] : 0;
  if (rtt >= target && !flow->lost)
    cut =
        clamp((uint32_t)(doca_pcc_dev_mult(rtt - target, params[BETA]) / rtt), 0, params[MAX_MDF]);
  flow->cwnd = cut != 0 ? doca_pcc_dev_fxp_mult(flow->cwnd, ONE - cut) : flow->cwnd + params[AI];
  flow->rtt = rtt;
  flow->lost = 0;
}

uint32_t on_event(doca_pcc_dev_algo_ctxt_t* context, const struct event* event,
                  const uint32_t* params, doca_pcc_dev_results_t* results) {
  struct flow* flow = (struct flow*)context;
  const uint32_t gbps = clamp(doca_pcc_dev_get_port_speed(event->port), 1, 1600);
  const uint32_t largest = params[BASE_TARGET] / 8 * gbps;
  if (flow->cwnd == 0) flow->cwnd = largest;

  keep_probing(&flow->prober, event, params[PROBE_TIMEOUT], results);
  if (event->type == DOCA_PCC_DEV_EVNT_ROCE_NACK) flow->lost = 1;
  if (event->type == DOCA_PCC_DEV_EVNT_RTT)
    on_sample(flow, event->now - doca_pcc_dev_get_rtt_req_send_timestamp(event->raw), params);
  flow->cwnd = clamp(flow->cwnd, LEAST_WINDOW, largest);

  const uint32_t waited = flow->prober.in_flight ? event->now - flow->prober.sent_at : 0;
  const uint32_t rtt = clamp(waited > flow->rtt ? waited : flow->rtt, 1, SECOND);
  const uint64_t rate = doca_pcc_dev_mult(flow->cwnd, 8 * FULL_RATE) / doca_pcc_dev_mult(rtt, gbps);
  return rate < FULL_RATE ? clamp((uint32_t)rate, LEAST_WINDOW, FULL_RATE) : FULL_RATE;
}
