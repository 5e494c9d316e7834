name: rooms-with-beacon
description: >
  As rooms.yaml, but the hall has a beacon, which is always seen there and nowhere else.
  That makes the hall a distinguishable state.
discount: 0.9
states: [hall, office, lab]
actions: [work, move]
observations: [beacon, bright, humming]

transitions:
  work: [[0.9, 0.05, 0.05], [0.05, 0.9, 0.05], [0.05, 0.05, 0.9]]
  move: [[0.3, 0.65, 0.05], [0.05, 0.3, 0.65], [0.65, 0.05, 0.3]]

emissions:
  "*":
    hall: beacon
    office: [0, 0.7, 0.3]
    lab: [0, 0.3, 0.7]

rewards:
  work: {lab: 5, "*": -2}
  move: -1
