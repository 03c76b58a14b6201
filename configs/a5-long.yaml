# A5 on two generators with a larger budget: its frontier against depth, and how far eight layers go as the budget grows.
#
# Follows: no paper.
# Departs: the reach recipe.
# Costs: 24 runs, about 35 minutes on 2 CPU cores.
recipe: reach
automaton: A5:alphabet=minimal
data: {length: 128}
cases:
  - {train.steps: 32000, model.depth: 1}
  - {train.steps: 32000, model.depth: 2}
  - {train.steps: 32000, model.depth: 3}
  - {train.steps: 32000, model.depth: 4}
  - {train.steps: 32000, model.depth: 6}
  - {train.steps: 32000, model.depth: 8}
  - {train.steps: 8000, model.depth: 8}
  - {train.steps: 96000, model.depth: 8}
grid:
  seed: 0..2
