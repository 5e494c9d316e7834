name: sticky-ring
description: >
  The parity ring with one sticky state, which makes its belief chain weakly ergodic.
  The two have the same zeros, so only the numbers tell them apart.
discount: 0.95
states: [s0, s1, s2, s3]
actions: [go]
observations: [even, odd]
start: s0

# The walk lingers longer in s0 than in s2, so a long run of `even` speaks for s0.
transitions:
  go:
    s0: {s0: 3/4, s1: 1/4}
    s1: {s1: 1/2, s2: 1/2}
    s2: {s2: 1/2, s3: 1/2}
    s3: {s3: 1/2, s0: 1/2}

emissions:
  go: {s0: even, s1: odd, s2: even, s3: odd}

rewards:
  go: {s0: 1}
