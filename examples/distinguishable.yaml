# One trajectory on two models that differ only in whether a state can be recognised.
models:
  - {model: models/rooms-with-beacon.yaml, label: rooms with a distinguishable state}
  - {model: models/rooms.yaml, label: rooms without one}
seeds: 6
steps: 1e7
restart: 0
return-points: 0
anchors: 24
figures:
  - {kind: convergence, name: distinguishable, y-range: [0.03, 50]}
  - {kind: belief-chain, name: belief-chain}
  - {kind: forgetting, name: forgetting}
