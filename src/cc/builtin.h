// The built-in algorithms, by name. Each is one file, and is named once below.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "cc/controller.h"
#include "cc/parameters.h"

namespace rocelab {

struct Builtin {
  std::string_view name;
  std::span<const Parameter> parameters;
  std::unique_ptr<Algorithm> (*make)(const Parameters&);
};

std::span<const Builtin> builtins();
// Null if there is none of that name.
const Builtin* find_builtin(std::string_view name);

// `none`, ready made: each flow keeps to the line rate that it is opened with.
std::unique_ptr<Algorithm> steady_rate();

#define ROCELAB_BUILTINS no_control, dcqcn, dcqcn_ns3, dcqcn_paper, dctcp, hpcc, swift, timely
using BuiltinMaker = Builtin();
BuiltinMaker ROCELAB_BUILTINS;

// The Algorithm of a FlowController type `Law`, which has `kNeeds`, a `Settings` type made from
// Parameters, and a constructor from those settings and a FlowContext.
template <class Law>
std::unique_ptr<Algorithm> make_algorithm(const Parameters& parameters) {
  class Made final : public Algorithm {
   public:
    explicit Made(const Parameters& given) : settings_(Law::Settings::from(given)) {}
    Needs needs() const override { return Law::kNeeds; }
    std::unique_ptr<FlowController> open(const FlowContext& flow) override {
      return std::make_unique<Law>(settings_, flow);
    }

   private:
    typename Law::Settings settings_;
  };
  return std::make_unique<Made>(parameters);
}

}  // namespace rocelab
