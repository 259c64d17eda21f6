// Stands between a NIC and its applications, and hears all that passes either way.
#pragma once

#include "transport/connection.h"

namespace rocelab {

// It is called on its NIC's thread.
class Interposer {
 public:
  virtual ~Interposer() = default;
  // Before the request reaches its queue pair.
  virtual void on_post(FlowId flow, const WorkRequest& request, Time now) = 0;
  // In place of the listener, which it is to tell.
  virtual void on_done(const Listener& listener, const Completion& done, bool is_own_request,
                       Time now) = 0;
};

}  // namespace rocelab
