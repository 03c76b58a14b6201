# The scan recipe on two groups with one part changed at a time, and the standard transformer, all with one budget.
#
# Follows: no paper. The dilated control follows RegularGPT (Chi et al., arXiv 2305.03796).
# Departs: bf16. The rate is the recipe's in every case but the standard transformer's.
# Costs: 60 runs, about fifteen minutes on 2 CPU cores.
recipe: scan
data: {length: 64}
model: {depth: 6}
train: {precision: bf16}
eval: {test_words: 512}
cases:
  - {name: Scan}
  - {name: No chunks, data.alphabet: own}
  - {name: All loops from the start, train.first_depth: null}
  - {name: Rotary positions, model.positions: rotary}
  - {name: A block for each layer, model.shared_layers: false}
  - {name: No hold, train.hold: 0}
  - {name: No stream norm, model.stream_norm: false}
  - {name: Distances imposed, model.positions: dilated}
  - {name: With the semigroup, data.alphabet: semigroup}
  - name: Standard transformer
    recipe: default
    data: {alphabet: chunks, curriculum: 2, mastery: 0.8}
    model.width: 64
    train: {steps: 4000, batch_symbols: 512}
    eval: {every: 50, validation_words: 128}
grid:
  automaton: ["A5:alphabet=minimal", F52]
  seed: 0..2
