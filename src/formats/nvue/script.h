// `nv` commands as a shell would see them, in a script or in a session pasted with its prompts.
#pragma once

#include <string_view>
#include <vector>

#include "formats/inputs.h"
#include "formats/nvue/config.h"

namespace rocelab {

// Of a prompt such as "cumulus@leaf01:mgmt:~$" at the start of the text, or 0.
size_t prompt_length(std::string_view text);

// Every edit counts, applied or not, unless `nv config detach` threw it away.
std::vector<NvueEdit> read_nvue_script(std::string_view text, const Position& origin,
                                       Inputs& inputs);

}  // namespace rocelab
