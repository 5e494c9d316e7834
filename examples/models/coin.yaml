name: coin
description: >
  A coin is tossed at each step, and sometimes glimpsed. The belief is always 1, 1/2 or 0.
  With a kernel wide enough to reach from one of these to the next, rule (10) diverges.
discount: 0.95
states: [heads, tails]
actions: [toss]
observations: [saw-heads, saw-nothing, saw-tails]

transitions:
  toss: uniform

emissions:
  toss:
    heads: [2/3, 1/3, 0]
    tails: [0, 1/3, 2/3]

rewards:
  toss: {heads: 1}
