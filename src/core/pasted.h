// Files whose text was copied from a terminal, a chat or a web page. Lines keep their numbers.
#pragma once

#include <filesystem>
#include <string>

#include "core/error.h"
#include "core/text_file.h"

namespace rocelab {

// As read_text_file(), but also without colours, or a Markdown fence around it all. Its prompts
// stay, since a switch's session needs them.
std::string read_session_file(const std::filesystem::path& path, const Position& named_at);
// The same, without its outer prompts.
std::string read_pasted_file(const std::filesystem::path& path, const Position& named_at);

// Without a first line such as "me@box:~$ cat file", or a bare prompt as the last.
std::string without_outer_prompts(std::string text);
// Of a prompt such as "cumulus@leaf01:mgmt:~$" at the start of the text, or 0.
size_t prompt_length(std::string_view text);
// From the first character that is neither a space nor in a comment of C's or the shell's.
std::string_view after_comments(std::string_view text);

}  // namespace rocelab
