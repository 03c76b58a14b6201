# How the frontier grows up to depth 16, for A5 and for a control with as many states and no algebra to exploit.
#
# Follows: Merrill and Sabharwal (arXiv 2503.03961), who fit depth against the length that A5 is solved at.
# Departs: the reach recipe, two symbols, and small models with a layer's own weights.
# Costs: 36 runs, about nine minutes on 2 CPU cores.
recipe: reach
data: {length: 192}
eval: {test_words: 1024}
grid:
  automaton: ["A5:alphabet=minimal", "random_permutations:states=60,symbols=2,seed=0"]
  model.depth: [1, 2, 4, 8, 12, 16]
  seed: 0..2
