# shellcheck shell=bash
# The readiness check: all that a participant will do, up to the first step that fails.
# It changes nothing that lasts, and lays nothing out: `fleet loopback` does that.
#   --project FOLDER     a meson project on the card, in place of the pcc-ecn course's solutions
#   --marker PATH        in its build folder; run with: -- --percent 100 --pcap FILE --sample N
#   --controller PATH    likewise; run with: -d mlx5_1

project="" marker=marker controller=loader work="" step=""
# A lab's time is simulated, and has no noise to average out.
if in_lab; then seconds=0.05 settle=0.2 sample=1; else seconds=10 settle=3 sample=10000; fi

begin() {
  step=$1
  answer step "$step"
}

stop_at() {
  answer verdict fail
  fail "$step: $*"
}

# Starts it as root, with its output in NAME.log. The id is its own, and not sudo's.
start() {
  local name=$1
  shift
  # shellcheck disable=SC2016
  as_root bash -c 'echo $$ >"$0"; exec "$@"' "$work/$name.pid" "$@" >"$work/$name.log" 2>&1 &
  until [[ -s $work/$name.pid ]] || ! kill -0 $! 2>/dev/null; do sleep 0.02; done
}

send() { [[ -s $work/$1.pid ]] && as_root bash -c "kill -$2 $(<"$work/$1.pid")" 2>/dev/null; }

# A controller that is killed can keep the next in Standby until the chip is reset. So ask first.
finish() {
  local signal
  for signal in INT TERM KILL; do
    send "$1" "$signal" || break
    for _ in {1..100}; do
      send "$1" 0 || break 2
      sleep 0.05
    done
  done
  rm -f "$work/$1.pid"
}

said_by() { grep -E -m 1 'rocelab:|Error|ERR|CRT' "$work/$1.log" || last_line "$(<"$work/$1.log")"; }

clean_up() {
  trap '' INT TERM HUP PIPE
  local name
  for name in client server controller marker; do finish "$name"; done
  cd / && tail -n 20 "$work"/*.log 2>/dev/null
  as_root rm -rf "$work"
}

# Sets $gbps. Only with -R does a queue pair reach the controller.
measure() {
  local test=(-R -x 1 -F --report_gbits -D "$seconds")
  start server ip netns exec ns0 ib_write_bw -d mlx5_2 "${test[@]}"
  in_lab || sleep 1
  start client ip netns exec ns1 ib_write_bw -d mlx5_3 "${test[@]}" 10.0.0.1
  wait $!
  finish server
  rm -f "$work/client.pid"
  gbps=$(awk 'NF == 5 && $1 ~ /^[0-9]+$/ { print $4 }' "$work/client.log")
  [[ $gbps ]] || stop_at "perftest gave no result: $(said_by client)"
}

holds() { awk "BEGIN { exit !($1) }"; }

build() {
  begin build
  if [[ -z $project ]]; then
    project=$work/source
    mkdir "$project" && (cd "$project" && unpack_tutorial)
  fi
  if ! { meson setup "$work/build" "$project" && ninja -C "$work/build"; } >"$work/build.log" 2>&1; then
    stop_at "$(grep -i -m 1 'error' "$work/build.log" || last_line "$(<"$work/build.log")")"
  fi
}

check_loopback() {
  begin loopback
  local side
  for side in 0 1; do
    as_root ip netns exec "ns$side" rdma dev show 2>&1 | grep -qw "mlx5_$((side + 2))" && continue
    in_lab && stop_at "this card is not in one. Give the lab 'topology: {loopback: {cards: N}}'."
    stop_at "ns$side has no mlx5_$((side + 2)). Lay it out with 'fleet loopback'."
  done
  as_root ip netns exec ns1 ping -c 1 -W 3 10.0.0.1 >"$work/ping.log" 2>&1 ||
    stop_at "ns1 cannot reach ns0. Are the two ports up, and cabled together?"
}

check_traffic() {
  begin traffic
  measure
  base=$gbps
  answer bw_base "$base"
  holds "$base >= 10" || stop_at "only $base Gb/s with nothing in the way."
}

start_marker() {
  start marker "$work/build/$marker" -- --percent 100 "$@"
  for _ in {1..200}; do
    send marker 0 || stop_at "the marker ended: $(said_by marker)"
    grep -qi 'marked' "$work/marker.log" && return
    sleep 0.1
  done
  stop_at "the marker never began to count: $(said_by marker)"
}

check_marks() {
  begin marks
  has tcpdump || stop_at "tcpdump is not installed."
  start_marker --pcap "$work/marks.pcap" --sample "$sample"
  if grep -q PAUSED "$work/marker.log"; then send marker USR1; fi
  measure
  finish marker
  local all marked
  all=$(tcpdump -nr - ip <"$work/marks.pcap" 2>/dev/null | wc -l)
  marked=$(tcpdump -nr - 'ip[1] & 3 == 3' <"$work/marks.pcap" 2>/dev/null | wc -l)
  answer ecn "$marked/$all"
  ((all >= 10 && marked * 10 >= all * 9)) || stop_at "$marked of $all captured packets have CE."
}

check_controller() {
  begin controller
  start controller "$work/build/$controller" -d mlx5_1
  for _ in {1..30}; do
    sleep "$settle"
    send controller 0 || stop_at "it ended: $(said_by controller) See 'fleet pcc-ready'."
    # One that says nothing of its state is taken to be active.
    if ! in_lab || [[ -s $work/controller.log ]]; then break; fi
  done
}

check_collapse() {
  begin collapse
  start_marker
  measure
  answer bw_pcc "$gbps"
  holds "$gbps <= $base / 2" || stop_at "$gbps Gb/s with every packet marked, against $base."
}

main() {
  while (($# > 0)); do
    case $1 in
      --project) project=${2:?} ;;
      --marker) marker=${2:?} ;;
      --controller) controller=${2:?} ;;
      *) fail "Unknown argument: $1" ;;
    esac
    shift 2
  done
  work=$(mktemp -d) || fail "There is no room for a scratch folder."
  trap clean_up EXIT
  trap 'exit 130' INT TERM HUP PIPE
  # So that what is started in the background still hears SIGINT.
  set -m
  build
  check_loopback
  check_traffic
  check_marks
  check_controller
  check_collapse
  answer step 'done'
  answer verdict pass
}
