# The scan recipe at length 128 and depth 7, on five groups that played no part in choosing its values.
#
# Follows: no paper.
# Departs: nothing in the recipe is changed. `scan-controls` has the standard transformer on the same words.
# Costs: 50 runs, about twelve minutes on 2 CPU cores.
recipe: scan
data: {length: 128}
eval: {test_words: 512}
grid:
  automaton: ["SL(2,3)", "dicyclic:n=7", F52, S3_x_Q8, D50]
  seed: 0..9
