// The ports of a lab's guests and TAP devices, for `lab status`.
#pragma once

#include "lab/lab.h"
#include "report/findings_json.h"
#include "report/terminal.h"

namespace rocelab {

Json outside_json(Lab& lab);
// With a heading.
Rows outside_rows(Lab& lab);

}  // namespace rocelab
