// For libFuzzer. ROCELAB_FUZZ names the target.
#include <algorithm>

#include "core/process.h"
#include "fuzz/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rocelab;
  static const auto target =
      std::ranges::find(fuzz_targets(), environment("ROCELAB_FUZZ"), &FuzzTarget::name);
  if (target == fuzz_targets().end()) std::abort();
  target->feed({data, data + size});
  return 0;
}
