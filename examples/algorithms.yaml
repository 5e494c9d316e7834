# Rule (10) against IBQL and Linear-Q, along one trajectory with the belief as features.
models: [tiger, machine-repair]
seeds: 20
steps: 2e6
features: belief
restart: 0
learners:
  Q-learning (10): {}
  IBQL (14): {algorithm: ibql}
  Linear-Q: {algorithm: linear-q}
figures:
  - {kind: convergence, name: algorithms}
  - {kind: return, name: algorithms-return}
