# Which linear recurrence learns A5 from two generators, and holds at length 256.
#
# Follows: the A5 column of Terzic et al. (arXiv 2509.22284): one layer of PD-SSM with a state of 128, or of Gated
#   DeltaProduct, or two complex diagonal ones, trained to length 40 with a weight decay of 0.01.
# Departs: every prefix is labelled; a curriculum; width 32 and 4,000 steps of Muon; the budget and the rates were
#   chosen at the training length, never on the long words. The LSTM is the control.
# Costs: 24 runs, about six minutes on 2 CPU cores.
automaton: A5:alphabet=minimal
data: {length: 40, curriculum: 5, mastery: 0.9}
model: {depth: 1, width: 32, mlp_width: 64}
train: {steps: 4000, batch_symbols: 640, weight_decay: 0.01, stop_at: null, stop_metric: token_accuracy}
eval:
  every: 50
  validation_words: 64
  test_words: 256
  sets:
    at256: {length: 256}
report: {metric: token_accuracy, threshold: 0.99}
tune: {train.lr: [0.005, 0.02]}
cases:
  - {name: PD-SSM, model: {kind: pd, state_size: 128}}
  - {name: Gated DeltaProduct, model: {kind: delta, gate: true, householders: 2, negative_eigenvalues: true}}
  - {name: Complex diagonal, model: {kind: complex, depth: 2, state_size: 128}}
  - {name: LSTM, model: {kind: lstm, width: 64}}
grid:
  seed: 0..2
