name: parity-ring
description: >
  A walk on four states shows only its parity, and its belief chain is not ergodic.
  The hidden chain is irreducible and aperiodic, which is therefore not enough.
discount: 0.95
states: [s0, s1, s2, s3]
actions: [go]
observations: [even, odd]
start: s0

# The parity tells whether the walk moved, and nothing else. So a belief is only ever
# rotated: one that is certain stays certain, and one that is split stays split.
transitions:
  go:
    s0: {s0: 1/2, s1: 1/2}
    s1: {s1: 1/2, s2: 1/2}
    s2: {s2: 1/2, s3: 1/2}
    s3: {s3: 1/2, s0: 1/2}

emissions:
  go: {s0: even, s1: odd, s2: even, s3: odd}

rewards:
  go: {s0: 1}
