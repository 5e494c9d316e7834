# The first three schedules all satisfy the theorem, and only one is of use.
models: [tiger]
return-points: 0
seeds: 10
steps: 1e7
estimate: last
learners:
  rescaled (the default): {step-size: "rescaled:1.5"}
  harmonic: {step-size: harmonic}
  polynomial, ω = 0.8: {step-size: "polynomial:0.8"}
  constant, α = 0.05: {step-size: 0.05}
figures:
  - {kind: convergence, name: step-sizes}
