# The control of scan-groups, scan-others and scan-all-symbols: a standard transformer on the same words.
#
# Follows: no paper.
# Departs: one seed, and bf16. The width, depth, steps, batch and curriculum are the scan's, and the rate is the default.
# Costs: 11 runs, about eight minutes on 2 CPU cores.
data: {length: 128, alphabet: chunks, curriculum: 2, mastery: 0.8}
model: {width: 64, depth: 7}
train: {steps: 4000, batch_symbols: 512, precision: bf16}
eval: {every: 50, validation_words: 128, test_words: 512}
cases:
  - {automaton: "SL(2,3)"}
  - {automaton: "dicyclic:n=7"}
  - {automaton: F52}
  - {automaton: S3_x_Q8}
  - {automaton: D50}
  - {automaton: gridworld}
  - {automaton: dyck}
  - {automaton: lift.csv, model.width: 96, train.steps: 8000}
  - {automaton: S5, data: {chunks: 240, mastery: 0.5}, train.steps: 12000}
  - {automaton: "PSL(2,7)", model.width: 96, train.steps: 9000}
  - {automaton: "A5:alphabet=all", data: {length: 256, alphabet: own}, model: {depth: 8, width: 96}, train.steps: 4500}
