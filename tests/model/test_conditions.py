import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from treegen.model.conditions import Among, Range

ENDS = st.sets(st.sampled_from([-math.inf, 0.0, 1.0, 2.0, 3.0, math.inf])).map(sorted)
SPANS = ENDS.map(lambda ends: tuple(zip(ends[::2], ends[1::2], strict=False)))
RANGES = st.builds(Range, st.just(0), SPANS, st.booleans())
SETS = st.builds(Among, st.just(0), st.frozensets(st.integers(0, 3)), st.booleans(), st.booleans())
VALUES = np.array([-math.inf, -1, 0, 1, 2, 3, 4, math.inf, math.nan])


@given(st.tuples(RANGES, RANGES) | st.tuples(SETS, SETS))
def test_conditions_combine_as_the_sets_of_values_that_they_hold_for(pair):
    one, another = pair
    assert ((one & another).holds(VALUES) == one.holds(VALUES) & another.holds(VALUES)).all()
    assert ((one | another).holds(VALUES) == one.holds(VALUES) | another.holds(VALUES)).all()
    assert ((~one).holds(VALUES) != one.holds(VALUES)).all()
    assert one.is_empty == (not one.holds(VALUES).any())
    assert one.is_everything == one.holds(VALUES).all()
