title: ECN and congestion control on a BlueField
leave_out: [grading, build/]
exercises:
  - name: forward
    title: A root pipe
    lab: lab.yaml
    node: bf3
    build: &meson meson setup .graded && ninja -C .graded
    run: bash "$COURSE/grading/marker.sh" 100
    checks:
      - require: goodput_gbps >= 92
        hint: The root needs an entry for each direction. Without the one for HOST, no ACK gets out.
  - name: mark
    title: Mark every packet
    lab: lab.yaml
    node: bf3
    build: *meson
    run: bash "$COURSE/grading/marker.sh" 100
    checks:
      - &forwards {require: goodput_gbps >= 92, hint: Nothing gets through. Do exercise 1 first.}
      - require: marked_percent >= 99
        hint: CE is both of the low bits of dscp_ecn. The action counts only if its l3_type is IPv4.
      - require: dscp_lost == 0
        hint: You wrote the whole byte. Give the action a mask.
  - name: sample
    title: Mark one in eight
    lab: lab.yaml
    node: bf3
    build: *meson
    run: bash "$COURSE/grading/marker.sh" 12.5
    checks:
      - *forwards
      - require: marked_percent <= 13.5
        hint: Too many hit. Zero under a mask of n bits hits once in 2 to the n.
      - require: marked_percent >= 11.5
        hint: Too few are marked. The mask is one less than one_in, and exercise 2 must work.
  - name: decrease
    title: Cut the rate
    build: &ecn rocelab pcc info ecn
    run: rocelab run "$COURSE/scenarios/marked.yaml" --cc ecn --json
    checks:
      - require: goodput_gbps <= 5
        hint: Every packet is marked, and the rate does not fall. KEPT / ONE is 0 in integers, so multiply first.
      - require: goodput_gbps >= 0.2
        hint: The rate fell to its floor at the first CNP. A 32-bit product overflows; see doca_pcc_dev_fxp_mult.
  - name: increase
    title: Win it back
    build: *ecn
    run: |
      rocelab run "$COURSE/scenarios/marked.yaml" --cc ecn --set stop=200ms --json
    checks:
      - require: goodput_gbps <= 85
        hint: It never slowed down while it was marked. Do exercise 4 first.
      - require: goodput_gbps >= 60
        hint: The marks stop at 20 ms, and the rate must come back. Return the new rate; do not only compute it.
  - name: fairness
    title: Share with a latecomer
    build: *ecn
    run: rocelab run "$COURSE/scenarios/latecomer.yaml" --cc ecn --json
    checks:
      - require: queue_bytes.mean <= 2MB
        hint: The flows do not slow down. Do exercises 4 and 5 first.
      - require: fairness >= 0.95
        hint: A step that grows with the rate keeps a lead for ever. Give every flow the same step.
  - name: incast
    title: Sixteen to one
    build: *ecn
    run: rocelab run "$COURSE/scenarios/incast.yaml" --cc ecn --json
    checks:
      - {require: pause_frames == 0, hint: The flows do not slow down. Do exercise 4 first.}
      - require: queue_bytes.mean <= 300KB
        hint: The flows step up faster than a CNP can come back. Subtract the two times; never compare them.
      - require: goodput_gbps >= 85
        hint: The link is partly idle. Steps are too rare, or exercise 6 is not done.
  - name: rtt
    title: Without the switch's help
    build: rocelab pcc info rtt
    run: rocelab run "$COURSE/scenarios/no-ecn.yaml" --cc rtt --json
    checks:
      - require: pause_frames == 0
        hint: The queue grew until the switch paused. Cut harder the further rtt is past its target.
      - require: goodput_gbps >= 80
        hint: The link is partly idle. Add STEP each time, and never cut by more than half.
      - require: fairness >= 0.95
        hint: Add the step after a cut too.
  - name: gate
    title: Roll it out
    build: *ecn
    run: rocelab gate gate.yaml --json
    hint: Run 'rocelab gate gate.yaml', which lists each of its checks.
