// For tests that write a small PCC program.
#pragma once

#include <fmt/format.h>

#include "support/trial.h"

namespace rocelab {

// Its clocks all read the simulated time.
constexpr const char* kTwoToOne = R"(
stop: 1ms
topology: {star: {hosts: 3}}
hosts: {nic_params: {clock_spread: 0ns}}
traffic: [{flows: {from: h1-2, to: h0}}])";

// A controller whose handler's body is on line 9.
class Pcc : public testing::Test {
 protected:
  std::string write(const std::string& body, const std::string& globals = "",
                    const std::string& init = "") const {
    files_.write("my cc/main.c", fmt::format(R"(#include <doca_pcc_dev.h>
#include <doca_pcc_dev_algo_access.h>
#include <doca_pcc_dev_event.h>
{}
void doca_pcc_dev_user_init(uint32_t *mask) {{ {} }}
void doca_pcc_dev_user_algo(doca_pcc_dev_algo_ctxt_t *ctx, doca_pcc_dev_event_t *event,
                            const doca_pcc_dev_attr_t *attr, doca_pcc_dev_results_t *results) {{
  const doca_pcc_dev_event_general_attr_t about = doca_pcc_dev_get_ev_attr(event);
  {}
}})",
                                             globals, init, body));
    return "hosts.cc=" + files_.path_of("my cc");
  }

  static const std::vector<std::string>& printed(const Trial& trial) {
    return trial.results().controllers.at(0).lines;
  }
  // A notification point, whose handler has `in` and `out`.
  std::string write_np(const std::string& body) const {
    files_.write("np/np.c", fmt::format(R"(#include <doca_pcc_np_dev.h>
doca_pcc_dev_error_t doca_pcc_dev_np_user_packet_handler(struct doca_pcc_np_dev_request_packet *in,
    struct doca_pcc_np_dev_response_packet *out) {{ {} return DOCA_PCC_DEV_STATUS_OK; }})",
                                        body));
    return "hosts.pcc.np=" + files_.path_of("np");
  }

  static const PccTally& tally(const Trial& trial) {
    return trial.results().controllers.at(0).tally;
  }
  const Files& files() const { return files_; }

  static constexpr const char* kDeclare = R"c(
    struct doca_pcc_dev_algo_meta_data about = {0};
    doca_pcc_dev_algo_init_metadata(0, &about, 2, 7);
    doca_pcc_dev_algo_init_param(0, 0, 7, 7, 7, 0, 6, (uint64_t)"FIXED");
    doca_pcc_dev_algo_init_param(0, 1, 1 << 18, 1 << 20, 10, 1, 13, (uint64_t)"RATE, to use");
    doca_pcc_dev_init_algo_slot(0, 0, 0, 1);)c";

 private:
  Files files_;
};

}  // namespace rocelab
