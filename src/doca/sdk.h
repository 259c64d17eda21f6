// The SDK's own headers, as our side of the interface sees them.
#pragma once

extern "C" {
#include <doca_pcc_dev.h>
#include <doca_pcc_dev_algo_access.h>
#include <doca_pcc_dev_event.h>
#include <doca_pcc_np_dev.h>
#include <rocelab_pcc_ext.h>
}

static_assert(sizeof(doca_pcc_dev_algo_ctxt_t) == 48);
static_assert(sizeof(doca_pcc_dev_event_t) == 44 &&
              offsetof(doca_pcc_dev_event_t, ev_spec_attr) == 28);
