# The frontier of A5 on two generators against the depth of a looped transformer, on words that no depth can finish.
#
# Follows: the question of Merrill and Sabharwal (arXiv 2503.03961), how depth must grow with length on A5.
# Departs: the scan recipe with 2,000 steps, and two symbols for their 60.
# Costs: 21 runs, about seven minutes on 2 CPU cores.
recipe: scan
automaton: A5:alphabet=minimal
data: {length: 528}
train: {steps: 2000}
eval: {validation_words: 64, test_words: 256}
grid:
  model.depth: 3..9
  seed: 0..2
