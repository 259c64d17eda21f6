// A collective as the scenario asks for it, and as each of its ranks carries it out.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/units.h"
#include "scenario/topology.h"

namespace rocelab {

struct Collective {
  enum class Op : uint8_t { kAllReduce, kAllGather, kReduceScatter, kAllToAll, kBroadcast };
  enum class Method : uint8_t { kRing, kTree, kHalvingDoubling, kDirect };
  static constexpr auto kOpNames = std::to_array<std::string_view>(
      {"all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast"});
  static constexpr auto kMethodNames =
      std::to_array<std::string_view>({"ring", "tree", "halving_doubling", "direct"});

  Op op = Op::kAllReduce;
  Method method = Method::kRing;
  std::vector<NodeId> hosts;  // By rank.
  // So many neighbouring ranks share a server, and reach each other without the fabric.
  int64_t rails = 1;
  Bytes size;  // As nccl-tests counts it.
  int64_t channels = 1;
  Bytes chunk;  // The largest.
  int64_t warmup = 0;
  int64_t iterations = 1;
  Duration compute;  // Between iterations.
  Time start;

  std::string_view op_name() const { return kOpNames[static_cast<size_t>(op)]; }
  std::string_view method_name() const { return kMethodNames[static_cast<size_t>(method)]; }
};

// What one host does in each iteration. Counts are of chunks.
struct RankPlan {
  // A stage's first chunk needs `needed` of an input. If it `follows`, each next one needs one
  // more.
  struct Wait {
    uint32_t input = 0;
    int64_t needed = 0;
    bool follows = false;
  };
  struct Stage {
    int64_t chunks = 0;
    std::vector<Wait> waits{};
  };
  struct Input {
    uint32_t flow = 0;
    int64_t chunks = 0;
  };
  struct Output {
    uint32_t flow = 0;
    int64_t chunks = 0;
    std::vector<Stage> stages{};  // With none, it waits for nothing.
  };

  const Collective* job = nullptr;
  NodeId host = 0;
  std::vector<Input> inputs{};
  std::vector<Output> outputs{};
};

}  // namespace rocelab
