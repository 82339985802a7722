# How does the rate depend on the power? Run with: ridgelab batch examples/sweep.yaml
base:
  target: {formula: "exp(-8*(x^2+y^2))"}
  domain: {box: [[-1, 1], [-1, 1]]}
  width: 32
  tolerance: 1e-6
  barron: off
  labels: {study: powers}
grid:
  dictionary.power: [1, 2, 3]
  seed: [0, 1]
