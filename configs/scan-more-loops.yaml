# Does a scan that was trained to length 256 hold on longer words, when it gets one more loop for each doubling?
#
# Follows: no paper.
# Departs: 2,000 steps, and few test words, as the long ones are slow to score. The rule for further loops was
#   chosen on seeds 0 to 2.
# Costs: 3 runs, about two minutes on 2 CPU cores.
recipe: scan
automaton: A5:alphabet=minimal
data: {length: 256}
train: {steps: 2000}
eval:
  test_words: 32
  sets:
    no_more: {length: 1024}
    two_more: {length: 1024, depth: 10}
    four_more: {length: 4096, depth: 12}
grid:
  seed: 3..5
