title: Lossless RoCE, by hand
leave_out: [grading]
exercises:
  - name: lossless
    title: No drops in an incast
    build: &read |
      rocelab run "$COURSE/grading/quiet.yaml" --set 'switches.config={file: switch.nv}'
    run: |
      rocelab run "$COURSE/grading/incast.yaml" --set 'switches.config={file: switch.nv}' --cc none --json
    hint: Section 2 shows where a DSCP is given its priority.
    checks:
      - require: drops == 0
        hint: Senders that never slow down must be paused. Which priority has PFC, and which does DSCP 40 get?
  - name: marking
    title: A shorter queue
    build: *read
    run: |
      rocelab run "$COURSE/grading/incast.yaml" --set 'switches.config={file: switch.nv}' --json
    hint: Do the first exercise first.
    checks:
      - require: ecn_marks > 0
        hint: Nothing is marked. Do the first exercise first.
      - require: queue_bytes.mean <= 40KB
        hint: The queue settles just over the lower threshold of traffic class 3. Lower both thresholds.
      - require: goodput_gbps >= 85
        hint: The link is partly idle, so the switch marks too soon.
