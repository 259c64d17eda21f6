// Names exactly the code that a verdict is about.
#pragma once

#include "report/findings_json.h"
#include "scenario/controller_choice.h"

namespace rocelab {

// {cc, sha256, files}. A program's files are its C sources and the headers of its own that they
// include, and `sha256` is that of sha256sum's listing of them. A built-in controller's file is
// this program.
Json source_hash(const ControllerChoice& choice);

}  // namespace rocelab
