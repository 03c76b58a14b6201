# How far eight layers take A5 on two generators, as the budget grows.
#
# Follows: no paper.
# Departs: the reach recipe.
# Costs: 6 runs, about ten minutes on 2 CPU cores.
recipe: reach
automaton: A5:alphabet=minimal
data: {length: 128}
model: {depth: 8}
grid:
  train.steps: [8000, 32000]
  seed: 0..2
