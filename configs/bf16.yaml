# Does bf16 learn what float32 does? A task of counting and the scan, each in both precisions.
#
# Follows: no paper.
# Departs: nothing in the two recipes is changed. bf16 is only faster on a CPU that has instructions for it.
# Costs: 60 runs, about three minutes on 2 CPU cores.
data: {length: 128}
eval: {test_words: 512}
cases:
  - {name: Counting heads, recipe: reach, automaton: Z7}
  - {name: Counting heads, recipe: reach, automaton: Q8}
  - {name: Looped scan, recipe: scan, automaton: "A5:alphabet=minimal"}
grid:
  train.precision: [fp32, bf16]
  seed: 0..9
