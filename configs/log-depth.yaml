# How far each depth reaches on A5 under a doubling curriculum.
#
# Follows: Merrill and Sabharwal, "A Little Depth Goes a Long Way" (arXiv 2503.03961), who fit
#   depth = 4.8 log2(length) - 15.8 at 95%. The design is taken from summaries, not from its text.
# Departs: our own sizes, budget and optimiser, and looped models beside the ordinary ones. Read the frontier.
# Costs: 36 runs of up to 100,000 steps; a GPU for some days (estimated).
automaton: A5:alphabet=all
data: {length: 256, curriculum: 2, mastery: 0.95}
model: {width: 512, heads: 8}
train: {steps: 100000, batch_size: 64, lr: 1e-3}
eval: {every: 500}
report: {metric: worst_accuracy, threshold: 0.95}
compute: {tf32: true, muon_bf16: true}
grid:
  model.shared_layers: [false, true]
  model.depth: [6, 9, 12, 15, 18, 21]
  seed: 0..2
