"""The memory floor: a call that moves a job's bytes and computes nothing."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from .case import Array, Call, Contest
from .machine import CORES

# Below this, NumPy's overhead and the hand-over to threads would pass for memory time, and a slow
# call would be let off.
MIN_BYTES = 8 * 10**6


def floor_calls(contest: Contest) -> dict[str, Call]:
    """Ways to read the input and write the output on all cores. The floor is the fastest."""
    arrays = [*contest.reads, *contest.overwrites, *contest.allocates]
    if sum(array.nbytes for array in arrays) < MIN_BYTES:
        return {}
    inputs = [_as_words(array) for array in contest.reads]
    existing = [_as_words(array) for array in contest.overwrites]
    new_lengths = [array.nbytes // 4 for array in contest.allocates]

    def move_bytes(copy: bool) -> None:
        outputs = [*existing, *(np.empty(length, np.uint32) for length in new_lengths)]
        shares = [
            _helpers().submit(_move_share, inputs, outputs, core, copy) for core in range(1, CORES)
        ]
        _move_share(inputs, outputs, 0, copy)
        for share in shares:
            share.result()

    calls: dict[str, Call] = {"floor, read then fill": lambda: move_bytes(copy=False)}
    if existing or new_lengths:  # A copy overlaps reads with writes, which some machines reward.
        calls["floor, copy"] = lambda: move_bytes(copy=True)
    return calls


@functools.cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES - 1)


def _as_words(array: Array) -> Array:
    """The bytes as 32-bit integers, whose maximum NumPy vectorises. A strided view is packed."""
    raw = array.ravel(order="K").view(np.uint8)
    return raw[: raw.size // 4 * 4].view(np.uint32)


def _move_share(inputs: Sequence[Array], outputs: Sequence[Array], core: int, copy: bool) -> None:
    def share(words: Array) -> Array:
        return words[words.size * core // CORES : words.size * (core + 1) // CORES]

    unread = list(inputs)
    for output in outputs:
        twins = [index for index, words in enumerate(unread) if words.size == output.size]
        if copy and twins:
            np.copyto(share(output), share(unread.pop(twins[0])))
        else:
            share(output).view(np.uint8).fill(1)  # Bytes, so that NumPy calls memset.
    for words in unread:
        share(words).max(initial=0)
