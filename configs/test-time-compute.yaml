# Three ways to buy depth on A5, each with about the arithmetic of eight layers: loops, pauses and a scratchpad.
#
# Follows: loops as in Giannou et al. (arXiv 2301.13196), pauses as in Goyal et al. (2310.02226), and the scratchpad of
#   Liu et al. (2210.10749).
# Departs: small models. Layers times tokens for each symbol is 8, or 7.5 for the sparser scratchpad, so the models
#   differ in their number of weights. The scratchpads are fed the true states in training, and their own in scoring.
# Costs: 42 runs, about two minutes on 2 CPU cores.
automaton: A5:alphabet=minimal
data: {length: 48, curriculum: 4, pace: frontier, mastery: 0.8}
model: {width: 32, positions: rotary, start_token: true}
train: {steps: 1500, batch_symbols: 384}
eval: {validation_words: 128, test_words: 512}
tune: {train.lr: [0.005, 0.015]}
cases:
  - {name: Two layers, model.depth: 2}
  - {name: Eight layers, model.depth: 8}
  - {name: Eight loops, model: {depth: 8, shared_layers: true}}
  - {name: One pause, model.depth: 4, data.pauses: 1}
  - {name: Three pauses, model.depth: 2, data.pauses: 3}
  - {name: State after each symbol, model.depth: 4, data.scratchpad: true}
  - {name: State after every fourth, model.depth: 6, data: {scratchpad: true, scratchpad_every: 4}}
grid:
  seed: 0..2
