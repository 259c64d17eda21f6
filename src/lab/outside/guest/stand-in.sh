#!/bin/bash
# Commands that guides type, and that a guest has no use for.
case ${0##*/} in
  sudo)
    while [[ ${1:-} == -* ]]; do shift; done
    exec env "${@:-bash}"
    ;;
  ssh) echo "ssh: a guest reaches only the fabric. Type 'exit', and go on from the shell before." >&2 ;;
  *) echo "${0##*/}: the RDMA tools are here already. Add others under 'guest: {programs: ...}' in the scenario." >&2 ;;
esac
exit 127
