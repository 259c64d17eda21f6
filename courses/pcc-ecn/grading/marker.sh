#!/usr/bin/env bash
# Sends 1,000 messages through the participant's marker, at the percentage given, and prints figures.
set -u
rm -f marker.log wire.pcap
.graded/marker -- --percent "$1" --pcap wire.pcap >marker.log &
marker=$!
until [[ -s marker.log ]]; do
  kill -0 "$marker" 2>/dev/null || exit 1
  sleep 0.02
done
ip netns exec ns0 ib_write_bw -R >/dev/null 2>&1 &
ip netns exec ns1 ib_write_bw -R -T 106 -n 1000 --report_gbits 10.0.0.1 2>/dev/null |
  awk '$1 == 65536 { rate = $4 } END { print "goodput_gbps=" rate + 0 }'
# The lab explains a drop within this time, and the marker reads its queue.
sleep 0.6
kill -INT "$marker"
wait "$marker"
ip netns exec ns0 rdma statistic |
  awk '{ for (i = 1; i < NF; i++) if ($i == "np_ecn_marked_roce_packets") print "marked_percent=" $(i + 1) / 640 }'
echo "dscp_lost=$(tcpdump -nr wire.pcap 'ip[1] >> 2 != 26' 2>/dev/null | wc -l)"
