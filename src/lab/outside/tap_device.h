// A TAP device that the user has made.
#pragma once

#include "core/descriptor.h"
#include "core/error.h"

namespace rocelab {

// It does not block. Throws an InputError, and never makes a device.
Descriptor open_tap_device(const std::string& name, const Position& named_at);

}  // namespace rocelab
