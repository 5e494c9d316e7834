name: cheese
description: >
  A mouse that feels only the walls around it looks for the cheese in a small maze.
  From McCallum (1993).
discount: 0.95

#   a3 b3 c3 d3 e3
#   a2    c2    e2
#   a1    ::    e1        :: is the cheese
states: [a3, b3, c3, d3, e3, a2, c2, e2, a1, e1, cheese]
actions: [north, south, east, west]
observations: [west-corner, passage, junction, east-corner, shaft, dead-end, cheese]
start: {cheese: 0, "*": 0.1}

definitions:
  # A move into a wall goes nowhere. Once it has eaten, the mouse is put back at random.
  otherwise: &otherwise {cheese: start, "*": identity}

transitions:
  north: {<<: *otherwise, a2: a3, c2: c3, e2: e3, a1: a2, e1: e2}
  south: {<<: *otherwise, a3: a2, c3: c2, e3: e2, a2: a1, c2: cheese, e2: e1}
  east: {<<: *otherwise, a3: b3, b3: c3, c3: d3, d3: e3}
  west: {<<: *otherwise, b3: a3, c3: b3, d3: c3, e3: d3}

emissions:
  "*":
    a3: west-corner
    b3: passage
    c3: junction
    d3: passage
    e3: east-corner
    a2: shaft
    c2: shaft
    e2: shaft
    a1: dead-end
    e1: dead-end
    cheese: cheese

rewards:                             # action → state → next state
  "*": {"*": {cheese: 1}}
