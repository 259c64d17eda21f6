# rocelab_embed(TARGET FUNCTION HEADER BASE FILES...) compiles text files into TARGET, behind
# `std::span<const EmbeddedFile> FUNCTION()`, which HEADER declares. Names are relative to BASE.
function(rocelab_embed target function header base)
  set(entries "")
  foreach(path IN LISTS ARGN)
    file(READ "${path}" text)
    file(RELATIVE_PATH name "${base}" "${path}")
    string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"sv},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include "@header@"

std::span<const rocelab::EmbeddedFile> rocelab::@function@() {  // NOLINT(readability-function-size)
  using std::string_view_literals::operator""sv;
  static constexpr EmbeddedFile kFiles[] = {
@entries@  };
  return kFiles;
}
]])
  target_sources(${target} PRIVATE "${source}")
endfunction()
