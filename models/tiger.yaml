name: tiger
description: >
  A tiger waits behind one of two doors, and a treasure behind the other.
  From Kaelbling, Littman and Cassandra (1998).
discount: 0.95
states: [left, right]                # where the tiger is
actions: [listen, open-left, open-right]
observations: [hear-left, hear-right]
start: uniform

transitions:                         # action → state → row over next states
  listen: identity
  "*": uniform                       # after a door is opened, the tiger is placed anew

emissions:                           # action → next state → row over observations
  listen:
    left: {hear-left: 0.85, hear-right: 0.15}
    right: {hear-left: 0.15, hear-right: 0.85}
  "*": uniform

rewards:                             # action → state
  listen: -1
  open-left: {left: -100, right: 10}
  open-right: {left: 10, right: -100}
