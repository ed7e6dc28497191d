"""What a topic's module declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Call = Callable[[], Any]


@dataclass(frozen=True)
class Side:
    """A call whose result has to be unpacked, off the clock, before it can be compared."""

    call: Call
    unpack: Callable[[Any], Any] = lambda result: result


def as_side(side: Call | Side) -> Side:
    return side if isinstance(side, Side) else Side(side)


@dataclass(frozen=True)
class Contest:
    """Calls that do the same job. Each returns a number, an array or a tuple of those."""

    ours: Call | Side
    peers: Mapping[str, Call | Side]
    # The memory floor reads `reads`, fills `overwrites` and fills new arrays like `allocates`.
    reads: Sequence[Array]
    overwrites: Sequence[Array] = ()
    allocates: Sequence[Array] = ()
    # Loose, since peers sum in float32: this catches a different job, not a rounding error.
    tolerance: float = 1e-4


@dataclass(frozen=True)
class Workload:
    """One call of ours, and the memory that it may use beyond its input and output."""

    call: Call
    limit_bytes: int


@dataclass(frozen=True)
class Row:
    job: str
    size: tuple[int, ...]

    @property
    def size_label(self) -> str:
        return " x ".join(f"{length:,}" for length in self.size)

    @property
    def name(self) -> str:
        return f"{self.job} [{self.size_label}]"


@dataclass(frozen=True)
class Case(Row):
    """A timed row. `setup(*size)` runs only if the case is selected."""

    setup: Callable[..., Contest]
    target: float = 2.0


@dataclass(frozen=True)
class MemoryCase(Row):
    """A row of peak memory. `setup(*size)` runs in another process, so it cannot be a lambda."""

    setup: Callable[..., Workload]
