# How many anchors a good policy needs.
models: ["ring:12", "rocksample:4,4"]
seeds: 5
steps: 1e7
episodes: 400
return-points: 0
learners:
  Shepard: {features: shepard}
  nearest anchor: {features: aggregation}
sweep:
  anchors: [16, 64, 256, 1024]
figures:
  - {kind: sweep, name: anchors, y: return}
