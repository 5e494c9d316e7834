name: machine-repair
description: >
  A machine wears out unseen, but a breakdown is plain to see.
  That distinguishable state makes the belief chain uniformly ergodic.
discount: 0.9
states: [good, worn, broken]
actions: [run, inspect, repair]
observations: [fine, flawed, stopped]
start: good

transitions:
  run:
    good: {good: 0.8, worn: 0.18, broken: 0.02}
    worn: {worn: 0.7, broken: 0.3}
    broken: broken
  inspect: identity
  repair: good

emissions:
  # An inspection reveals the state, so a random policy keeps returning to every
  # vertex of the simplex.
  inspect: {good: fine, worn: flawed, broken: stopped}
  "*":                               # otherwise only the product is seen
    good: {fine: 0.9, flawed: 0.1}
    worn: {fine: 0.4, flawed: 0.6}
    broken: stopped                  # only this state shows it, and it shows nothing else

rewards:
  run: {good: 10, worn: 4, broken: -5}
  inspect: -1
  repair: {broken: -25, "*": -6}     # it is cheaper before the breakdown
