#include "lab/outside/tap_device.h"

#include <fmt/format.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <linux/if_tun.h>

#include "core/text.h"

namespace rocelab {

Descriptor open_tap_device(const std::string& name, const Position& named_at) {
  const std::string making =
      fmt::format("sudo ip tuntap add {} mode tap user $USER", shell_word(name));
  if (name.size() >= IFNAMSIZ || if_nametoindex(name.c_str()) == 0)
    throw InputError(named_at, fmt::format("there is no device {}", name),
                     "Make it with: " + making);
  Descriptor device(open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC));
  ifreq request{};
  name.copy(request.ifr_name, name.size());
  request.ifr_flags = IFF_TAP | IFF_NO_PI;
  if (device.is_open() && ioctl(device.get(), TUNSETIFF, &request) == 0) return device;
  const int cause = errno;
  throw InputError(
      named_at, fmt::format("cannot attach {}: {}", name, std::generic_category().message(cause)),
      cause == EBUSY
          ? "Another program has it open. Give the lab a TAP device of its own, and bridge the two."
          : "It must be a TAP device that is yours, as made by: " + making);
}

}  // namespace rocelab
