// The cases that measure what skipping gains. Each simulates every packet, unless that would take
// hours.
#include "cases.h"

namespace rocelab {

std::vector<Case> skipping_cases() {
  const Variant exact{"skip: exact", {kSkipExact}};
  const Variant steady{"skip: steady", {kSkipSteady}};
  const Variant wider{"1,024 GPUs",
                      {"--set=topology.rail.servers=128", "--set=topology.rail.spines=32",
                       "--set=traffic.0.training.batch=4096"},
                      true};
  return {{"skip ring-256", bench_file("ring-256"), {exact}, {}, {kEveryPacket}},
          {"skip ring-256, NCCL",
           bench_file("ring-256"),
           {exact},
           {},
           {kEveryPacket, "--set=traffic.0.collective.algorithm=nccl",
            "--set=traffic.0.collective.nccl={NCCL_ALGO: Ring}"}},
          {"skip dense-step", bench_file("dense-step"), {steady}, {}, {kEveryPacket}},
          {"skip experts-step", bench_file("experts-step"), {steady}, {}, {kEveryPacket}},
          {"skip nothing: websearch", bench_file("websearch"), {exact, steady}, {}, {kEveryPacket}},
          {"skip llama-70b", bench_file("llama-70b"), {wider}}};
}

}  // namespace rocelab
