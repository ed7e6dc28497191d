"""One point of the grid. A job asks for each dimension as it needs it."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

MIN_ROWS, MAX_ROWS = 10, 10**8
CLASS_COUNTS = (7, 2, 3, 17, 100, 1_001, 128_256)


@dataclass
class Draw:
    """Each choice depends on the id and the dimension's name alone, so it outlives other edits."""

    job: str
    seed: int
    index: int
    max_values: int
    pinned: Mapping[str, str] = field(default_factory=dict)
    plain: bool = False  # Takes the first option of every dimension that is not pinned.
    slowness: int = 1  # Divides `max_values`, for jobs in which even the best peer is slow.
    shape: tuple[int, ...] = ()
    choices: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_id(cls, text: str, pinned: Mapping[str, str]) -> Self:
        job, seed, index, max_values = text.split(":")
        return cls(job, int(seed), int(index), int(float(max_values)), pinned)

    @property
    def id(self) -> str:
        digits = str(self.max_values)
        leading = digits.rstrip("0")
        return f"{self.job}:{self.seed}:{self.index}:{leading}e{len(digits) - len(leading)}"

    @property
    def description(self) -> str:
        shape = " x ".join(f"{length:,}" for length in self.shape)
        return " ".join([f"[{shape}]", *(f"{k}={v}" for k, v in self.choices.items())])

    @property
    def values(self) -> int:
        return math.prod(self.shape)

    def pick[Option](self, dimension: str, *options: Option) -> Option:
        """The first option is the usual one, and goes unmentioned. Repeat one to favour it."""
        named = [option for option in options if str(option) == self.pinned.get(dimension)]
        if named or self.plain:
            choice = (named or options)[0]
        else:
            choice = self._random(dimension).choice(options)
        if choice != options[0]:
            self.choices[dimension] = choice
        return choice

    def sometimes(self, dimension: str) -> bool:
        return self.pick(dimension, False, False, False, True)

    def note[Option](self, dimension: str, value: Option) -> Option:
        """Mentions a choice even where it was the only option."""
        self.choices[dimension] = value
        return value

    def classes(self, *, least: int = 2, most: int = CLASS_COUNTS[-1], square: bool = False) -> int:
        """`square` leaves room for two rows of each class."""
        if "classes" in self.pinned:
            return int(self.pinned["classes"])
        room = math.isqrt(self._budget // 2) if square else self._budget // MIN_ROWS
        fitting = [count for count in CLASS_COUNTS if least <= count <= min(most, max(room, 3))]
        return fitting[0] if self.plain else self._random("classes").choice(fitting)

    def rows(self, width: int = 1, least: int = MIN_ROWS) -> int:
        if "rows" in self.pinned:
            rows = int(float(self.pinned["rows"]))
        else:
            least = max(least, MIN_ROWS)
            most = max(least, min(MAX_ROWS, self._budget // width))
            rows = round(least * (most / least) ** self._random("rows").random())
        self.shape = (rows,) if width == 1 else (rows, width)
        return rows

    @property
    def _budget(self) -> int:
        return self.max_values // self.slowness

    def _random(self, dimension: str) -> random.Random:
        return random.Random(f"{self.job} {self.seed} {self.index} {dimension}")
