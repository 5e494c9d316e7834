name: grid-4x3
description: >
  A robot on a slippery grid senses only the walls to its left and right.
  From Parr and Russell (1995).
discount: 0.95

#   a3 b3 c3 d3       d3 pays +1
#   a2 ## c2 d2       d2 pays -1
#   a1 b1 c1 d1       ## is a wall
states: [a3, b3, c3, d3, a2, c2, d2, a1, b1, c1, d1]
actions: [north, south, east, west]
observations: [left, right, neither, both, good, bad]
start: {d3: 0, d2: 0, "*": 1/9}

# A move slips to either side with probability 0.1, and one into a wall goes nowhere.
# From d3 and d2, the states not listed, the robot starts again.
transitions:
  north:
    a3: {a3: 0.9, b3: 0.1}
    b3: {b3: 0.8, c3: 0.1, a3: 0.1}
    c3: {c3: 0.8, d3: 0.1, b3: 0.1}
    a2: {a3: 0.8, a2: 0.2}
    c2: {c3: 0.8, d2: 0.1, c2: 0.1}
    a1: {a2: 0.8, b1: 0.1, a1: 0.1}
    b1: {b1: 0.8, c1: 0.1, a1: 0.1}
    c1: {c2: 0.8, d1: 0.1, b1: 0.1}
    d1: {d2: 0.8, d1: 0.1, c1: 0.1}
    "*": start
  south:
    a3: {a2: 0.8, a3: 0.1, b3: 0.1}
    b3: {b3: 0.8, a3: 0.1, c3: 0.1}
    c3: {c2: 0.8, b3: 0.1, d3: 0.1}
    a2: {a1: 0.8, a2: 0.2}
    c2: {c1: 0.8, c2: 0.1, d2: 0.1}
    a1: {a1: 0.9, b1: 0.1}
    b1: {b1: 0.8, a1: 0.1, c1: 0.1}
    c1: {c1: 0.8, b1: 0.1, d1: 0.1}
    d1: {d1: 0.9, c1: 0.1}
    "*": start
  east:
    a3: {b3: 0.8, a3: 0.1, a2: 0.1}
    b3: {c3: 0.8, b3: 0.2}
    c3: {d3: 0.8, c3: 0.1, c2: 0.1}
    a2: {a2: 0.8, a3: 0.1, a1: 0.1}
    c2: {d2: 0.8, c3: 0.1, c1: 0.1}
    a1: {b1: 0.8, a2: 0.1, a1: 0.1}
    b1: {c1: 0.8, b1: 0.2}
    c1: {d1: 0.8, c2: 0.1, c1: 0.1}
    d1: {d1: 0.9, d2: 0.1}
    "*": start
  west:
    a3: {a3: 0.9, a2: 0.1}
    b3: {a3: 0.8, b3: 0.2}
    c3: {b3: 0.8, c2: 0.1, c3: 0.1}
    a2: {a2: 0.8, a1: 0.1, a3: 0.1}
    c2: {c2: 0.8, c1: 0.1, c3: 0.1}
    a1: {a1: 0.9, a2: 0.1}
    b1: {a1: 0.8, b1: 0.2}
    c1: {b1: 0.8, c1: 0.1, c2: 0.1}
    d1: {c1: 0.8, d1: 0.1, d2: 0.1}
    "*": start

emissions:
  "*": {a3: left, c2: left, a1: left, a2: both, d1: right, d3: good, d2: bad, "*": neither}

rewards:
  "*": {d3: 1, d2: -1, "*": -0.04}
