name: weather
description: >
  A barometer hints at the weather, and the belief chain is weakly but not uniformly ergodic.
  Old readings fade from the belief, yet none is ever wiped out.
discount: 0.95
states: [dry, wet]
actions: [walk, take-umbrella]
observations: [high, low]

# Both matrices are invertible, so two different beliefs stay different for ever. They have no
# zeros either, so every step brings the two closer.
transitions:
  "*":
    dry: {dry: 0.9, wet: 0.1}
    wet: {dry: 0.3, wet: 0.7}

emissions:
  "*":
    dry: {high: 0.75, low: 0.25}
    wet: {high: 0.2, low: 0.8}

rewards:
  walk: {dry: 1, wet: -3}
  take-umbrella: 0
