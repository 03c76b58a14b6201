# The scan recipe at length 128 and depth 7, on two larger groups and on automata that are no groups.
#
# Follows: no paper.
# Departs: bf16. The three with the largest semigroups get more steps, and other values that were chosen on
#   their own seed 0.
# Costs: 15 runs, about seven minutes on 2 CPU cores.
recipe: scan
data: {length: 128}
train: {precision: bf16}
eval: {test_words: 1024}
cases:
  - {automaton: gridworld}
  - {automaton: dyck}
  - {automaton: lift.csv, model.width: 96, train.steps: 8000}
  - automaton: S5
    data: {chunks: 240, mastery: 0.5}
    train: {steps: 12000, hold: 4000, lr_length: 4, weight_decay: 0.3}
  - {automaton: "PSL(2,7)", model.width: 96, train: {steps: 9000, hold: 3000}}
grid:
  seed: 0..2
