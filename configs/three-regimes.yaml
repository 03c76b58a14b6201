# Three regimes: a solvable group finds a shortcut, A5 gains a little with each layer, and a control memorises.
#
# Follows: the depth-against-length design of Liu et al. (arXiv 2210.10749), in miniature.
# Departs: the reach recipe, whose counting heads are no part of a standard transformer; two symbols each.
# Costs: 36 runs, about five minutes on 2 CPU cores.
recipe: reach
data: {length: 100}
eval: {test_words: 1024}
grid:
  automaton: ["S3:alphabet=minimal", "A5:alphabet=minimal", "random_permutations:states=60,symbols=2,seed=0"]
  model.depth: 1..4
  seed: 0..2
