# The same learner on a continuous problem, with features on a grid.
models: [mountain-car]
seeds: 2
steps: 5e7
return-points: 0
figures:
  - {kind: value-function, name: mountain-car}
