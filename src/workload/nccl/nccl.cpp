#include "workload/nccl/nccl.h"

#include "workload/nccl/communicator.h"
#include "workload/nccl/load.h"
#include "workload/nccl/sends.h"
#include "workload/nccl/tuning.h"

namespace rocelab {
namespace {

// What the servers of one run pass to each other beside their messages.
struct NcclMail {
  NcclProxy::Trailers trailers;
  std::vector<NcclPost> posts;  // By pair.
};

class NcclCarrier final : public Carrier {
 public:
  NcclCarrier(const NcclConnections& connections, size_t server, CarrierHost& host,
              std::shared_ptr<NcclMail> mail)
      : connections_(connections),
        host_(host),
        mail_(std::move(mail)),
        proxy_(connections, server, mail_->trailers) {}

  NcclPair& pair_at(const NcclConnections::PairKey& key) {
    const auto found = pairs_.find(key);
    if (found != pairs_.end()) return found->second;
    const NcclConnections::Pair& pair = connections_.pairs().at(key);
    return pairs_
        .try_emplace(key, connections_.layout_of(key[0]), pair, mail_->posts[pair.number], proxy_,
                     host_)
        .first->second;
  }

  void begin(Verbs& verbs, RankTask& task, Time now) override {
    proxy_.enter(verbs, now);
    if (task.operation->kind == Operation::Kind::kSend) {
      pair_at({task.group, task.rank(), task.peer}).send(task);
    } else if (task.operation->kind == Operation::Kind::kReceive) {
      pair_at({task.group, task.peer, task.rank()}).receive(task);
    } else {
      const NcclLayout& layout = connections_.layout_of(task.group);
      communicators_.try_emplace(task.group, layout, layout.node_of[task.member], proxy_, host_)
          .first->second.begin(task);
    }
  }

  void on_receive(Verbs& verbs, const Completion& done, Time now) override {
    proxy_.enter(verbs, now);
    proxy_.on_receive(done);
  }

  void on_timer(Verbs& verbs, Time now) override {
    proxy_.enter(verbs, now);
    proxy_.on_timer();
  }
  Time timer() const override { return proxy_.timer(); }

 private:
  const NcclConnections& connections_;
  CarrierHost& host_;
  std::shared_ptr<NcclMail> mail_;
  NcclProxy proxy_;
  std::map<uint32_t, NcclCommunicator> communicators_;  // By group.
  std::map<NcclConnections::PairKey, NcclPair> pairs_;
};

class NcclPlan final : public CarrierPlan {
 public:
  NcclPlan(const GraphJob& job, const Topology& topology, const std::function<void(double)>& expect)
      : placement_(job.placement), connections_(job, topology, expect, flows) {}

  std::vector<std::unique_ptr<Carrier>> make_carriers(
      std::span<CarrierHost* const> servers) const override {
    const auto mail = std::make_shared<NcclMail>();
    if (connections_.settings().adaptive_routing) mail->trailers.resize(connections_.count());
    mail->posts = std::vector<NcclPost>(connections_.pairs().size());
    std::vector<std::unique_ptr<NcclCarrier>> carriers;
    for (CarrierHost* const server : servers)
      carriers.push_back(
          std::make_unique<NcclCarrier>(connections_, carriers.size(), *server, mail));
    for (const auto& [key, pair] : connections_.pairs())
      if (pair.hop) carriers[placement_.server_of(pair.hop->to.rank)]->pair_at(key).listen();
    return {std::make_move_iterator(carriers.begin()), std::make_move_iterator(carriers.end())};
  }

  TransferLoad load_of(const RankTask& task) const override {
    return nccl_load_of(connections_, task);
  }

 private:
  const Placement& placement_;
  NcclConnections connections_;
};

}  // namespace

std::unique_ptr<CarrierPlan> plan_nccl_transfers(const GraphJob& job, const Topology& topology,
                                                 const std::function<void(double)>& expect) {
  return std::make_unique<NcclPlan>(job, topology, expect);
}

std::vector<CollectiveChoice> nccl_choices_of(const GraphJob& job, const Topology& topology) {
  std::vector<CollectiveChoice> choices;
  if (job.rows.empty() || !std::holds_alternative<NcclSettings>(job.transfers)) return choices;
  const NcclLayout layout(job, topology, 0);
  for (const Collective& row : job.rows) {
    const NcclChoice choice = choose_as_nccl(layout, row.op, row.size);
    choices.push_back({kNcclAlgorithmNames[static_cast<size_t>(choice.algorithm)],
                       kNcclProtocolNames[static_cast<size_t>(choice.protocol)], choice.channels});
  }
  return choices;
}

}  // namespace rocelab
