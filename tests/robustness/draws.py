"""Drawing a call's arguments, clean or damaged."""

import numpy as np
from hypothesis import strategies as st

from robustness.calls import CALLS, ROWS
from robustness.oddities import DAMAGE, ENTRIES, with_entry


def one(data, choices):
    return data.draw(st.sampled_from(list(choices)))


def draw_call(data, name):
    call = CALLS[name]
    return call, call.arguments(one(data, call.problems), data.draw(st.integers(0, 20)))


def by_row(arguments):
    return [name for name, value in arguments.items() if np.shape(value)[:1] == (ROWS,)]


def damaged(data, arguments):
    """The arguments, with one kind of damage to some of those that have rows."""
    damage, changed = one(data, [*DAMAGE, *["an entry"] * 8]), dict(arguments)
    for key in sorted(data.draw(st.sets(st.sampled_from(by_row(arguments)), min_size=1))):
        if damage in DAMAGE:
            changed[key] = DAMAGE[damage](arguments[key])
        else:
            changed[key] = with_entry(arguments[key], one(data, range(ROWS)), one(data, ENTRIES))
    return changed
