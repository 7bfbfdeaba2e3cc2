"""The learners' hot loops. treegen/jit/compiler.py says what they may do.

Their words:

entry     A row and its weight within one node. C4.5 gives a row with a gap an entry in each branch.
gap       A missing value.
key       A double as an integer that sorts the same way. In a grown node, a bin that it tests.
bin       A range of a column's values, or one category, fixed for the whole fit. Bin 0 is for gaps.
bucket    Some of a node's entries, taken together for one search: by bins, or by a range of keys.
tally     The sums for a set of entries that a gain is worked out from. `state.Node` has its layout.
pool      The entries that a feature's splits share out: all, or those without a gap.
survey    A first, coarse tally of a large node by bin, for several features in one pass.
gain      The fall in weight times impurity that a split gives.
ceiling   A gain that no cut inside a bucket can pass. Below the floor, it stays unopened.
hope      A feature's highest ceiling after the survey. It is searched only if that could win.
floor     The best gain found so far, which any other split must reach.
heir      The branch that takes the gaps.
trust     How much of a category's own mean is believed, from 0 to 1.
prior     The weight of rows at which trust is one half.
team      Threads that search one node, with some of the features each.
"""
