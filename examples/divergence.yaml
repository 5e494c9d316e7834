# With a fixed wide kernel, rule (10) diverges where rule (14) does not.
models: [models/coin.yaml]
seeds: 10
steps: 1e6
restart: 0
return-points: 0
features: aggregation
anchors: [[1, 0], [0.5, 0.5], [0, 1]]
kernel: indicator
learners:
  Q-learning (10), width 0.6: {width: 0.6}
  IBQL (14), width 0.6: {algorithm: ibql, width: 0.6}
  Q-learning (10), width 0.2: {width: 0.2}
figures:
  - {kind: convergence, name: divergence}
