name: crying-baby
description: >
  Crying is the only sign that a baby is hungry, and an unreliable one.
  From Kochenderfer (2015), Decision Making Under Uncertainty.
discount: 0.9
states: [sated, hungry]
actions: [feed, ignore]
observations: [crying, quiet]
start: uniform

transitions:
  feed: sated                        # one name stands for a row that is certain of it
  ignore:
    sated: {sated: 0.9, hungry: 0.1}
    hungry: hungry

emissions:
  "*":
    sated: {crying: 0.1, quiet: 0.9}
    hungry: {crying: 0.8, quiet: 0.2}

rewards:                             # feeding costs 5, and hunger 10 a step
  feed: {sated: -5, hungry: -15}
  ignore: {hungry: -10}
