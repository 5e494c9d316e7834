name: hidden-switch
description: >
  The weather, and a switch that is never seen: an example on which `check` is undecided.
  The belief chain is not ergodic, but it has no witness of a kind that `check` looks for.
discount: 0.95
states: [dry-off, wet-off, dry-on, wet-on]
actions: [wait, flip]
observations: [high, low]

# How sure the agent is about the switch never changes, so the chain has many invariant laws. But
# the belief about the weather takes infinitely many values, so no closed set of beliefs is finite.
transitions:
  wait:
    dry-off: {dry-off: 0.9, wet-off: 0.1}
    wet-off: {dry-off: 0.3, wet-off: 0.7}
    dry-on: {dry-on: 0.9, wet-on: 0.1}
    wet-on: {dry-on: 0.3, wet-on: 0.7}
  flip:
    dry-off: {dry-on: 0.9, wet-on: 0.1}
    wet-off: {dry-on: 0.3, wet-on: 0.7}
    dry-on: {dry-off: 0.9, wet-off: 0.1}
    wet-on: {dry-off: 0.3, wet-off: 0.7}

emissions:
  "*":
    dry-off: {high: 0.75, low: 0.25}
    wet-off: {high: 0.2, low: 0.8}
    dry-on: {high: 0.75, low: 0.25}
    wet-on: {high: 0.2, low: 0.8}

rewards:
  "*": {wet-on: 1, dry-on: -1}
