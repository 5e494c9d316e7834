# What `beliefq learn tiger` draws.
models: [tiger]
return-points: 0
figures:
  - {kind: convergence, name: tiger-convergence}
  - {kind: value-function, name: tiger-value-function}
