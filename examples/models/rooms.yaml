name: rooms
description: >
  A robot drifts among three rooms and is paid for working in the laboratory.
  Its sensor is noisy in every room, so no observation gives the state away.
discount: 0.9
states: [hall, office, lab]
actions: [work, move]
observations: [dim, bright, humming]

transitions:
  work: [[0.9, 0.05, 0.05], [0.05, 0.9, 0.05], [0.05, 0.05, 0.9]]
  move: [[0.3, 0.65, 0.05], [0.05, 0.3, 0.65], [0.65, 0.05, 0.3]]

emissions:
  "*":
    hall: [0.7, 0.15, 0.15]
    office: [0.15, 0.7, 0.15]
    lab: [0.15, 0.15, 0.7]

rewards:
  work: {lab: 5, "*": -2}
  move: -1
