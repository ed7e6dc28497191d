"""A progress bar for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

QUIET_SECONDS = 2.0


@contextmanager
def progress(total: int | None, label: str) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each amount of work done.

    The bar appears after `QUIET_SECONDS`, and only where someone can watch it.
    """
    start, done = time.monotonic(), 0
    bar: Any = None

    def advance(amount: int) -> None:
        nonlocal bar, done
        done += amount
        if bar is not None:
            bar.update(amount)
        elif done != total and time.monotonic() - start > QUIET_SECONDS and _is_watched():
            # The text bar works in notebooks too, and needs no widgets there.
            from tqdm import tqdm

            bar = tqdm(total=total, initial=done, desc=label, leave=False)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
