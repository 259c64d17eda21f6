# shellcheck shell=bash
# Completion for bash. In zsh, run bashcompinit first.
_rocelab() {
  local IFS=$'\n'
  # shellcheck disable=SC2207
  COMPREPLY=($("$1" complete -- "${COMP_LINE:0:COMP_POINT}" 2>/dev/null))
}
complete -o default -F _rocelab rocelab
