# Liu et al.'s 19 automata at length 100 with the two recipes, each at no more than its published least depth.
#
# Follows: arXiv 2210.10749. The report shows the paper's least depths for 99% beside yours.
# Departs: the recipe's counting heads, which the paper's GPT-2 lacks; width 32 or 64 for 512; 3 seeds for 20;
#   at most 2% of its symbols. Dyck, the gridworlds and the looped scans have softmax heads alone.
# Costs: 57 runs, about four minutes on 2 CPU cores.
recipe: reach
data: {length: 100}
train: {stop_metric: token_accuracy, stop_at: 0.998}
report: {metric: token_accuracy, threshold: 0.99}
cases:
  - name: Standard heads
    automaton: dyck:depth=4,kinds=2
    model: &wide {depth: 1, width: 64, heads: 8, mlp_width: 128, counting_heads: 0}
    train: &steady {lr: 0.01, lr_length: null}
  - {name: Standard heads, automaton: "gridworld:n=4", model: *wide, train: *steady}
  - name: Standard heads
    automaton: gridworld:n=9
    model: {depth: 2, width: 64, heads: 8, mlp_width: 128, counting_heads: 0}
    train: *steady
  - {name: Counting heads, automaton: "Z2:alphabet=liu", model.depth: 1}
  - {name: Counting heads, automaton: "Z3:alphabet=liu", model.depth: 1}
  - {name: Counting heads, automaton: "Z4:alphabet=liu", model.depth: 1}
  - {name: Counting heads, automaton: "Z5:alphabet=liu", model.depth: 1}
  - {name: Counting heads, automaton: "Z6:alphabet=liu", model.depth: 1}
  - {name: Counting heads, automaton: "Z7:alphabet=liu", model.depth: 1}
  - {name: Counting heads, automaton: "Z8:alphabet=liu", model.depth: 1}
  - {name: Counting heads, automaton: "Z2_x_Z2:alphabet=liu", model.depth: 1}
  - {name: Counting heads, automaton: "Z2_x_Z2_x_Z2:alphabet=liu", model.depth: 1}
  - {name: Counting heads, automaton: "D6:alphabet=liu", model.depth: 2}
  - {name: Counting heads, automaton: "D8:alphabet=liu", model.depth: 2}
  - {name: Counting heads, automaton: "Q8:alphabet=liu", model.depth: 2}
  - {name: Looped scan, automaton: "A4:alphabet=liu", recipe: scan, model.depth: 7}
  - {name: Looped scan, automaton: "A5:alphabet=liu", recipe: scan, model.depth: 7}
  - {name: Looped scan, automaton: "S4:alphabet=liu", recipe: scan, model.depth: 7}
  - {name: Looped scan, automaton: "S5:alphabet=liu", recipe: scan, model.depth: 7}
grid:
  seed: 0..2
