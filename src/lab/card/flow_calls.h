// Reads the pipes, entries and mirrors that the DOCA Flow library sends.
//
// A term is PREFIX.FIELD=VALUE/MASK, where a VALUE of "*" is changeable. A forward is one of
// none, drop, changeable, port:ID, pipe:ID and rss:QUEUE,QUEUE...
#pragma once

#include "lab/card/eswitch.h"
#include "lab/card/library_call.h"

namespace rocelab {

// Each throws a DocaError.
flow::Pipe pipe_in(const LibraryCall& call, ESwitch& eswitch);
flow::EntryRequest entry_in(const LibraryCall& call, ESwitch& eswitch);
flow::Mirror mirror_in(const LibraryCall& call, ESwitch& eswitch);

}  // namespace rocelab
