"""Runs a timed case and holds it to its target."""

import time
from dataclasses import dataclass

from .agreement import require_agreement
from .case import Case, Contest, as_side
from .floor import floor_calls
from .timing import median_seconds

FLOOR_ALLOWANCE = 1.3


@dataclass(frozen=True)
class SpeedResult:
    case: Case
    our_seconds: float
    peer_seconds: dict[str, float]
    floor_seconds: float | None

    @property
    def ratio(self) -> float:
        return min(self.peer_seconds.values()) / self.our_seconds

    @property
    def floor_multiple(self) -> float | None:
        return None if self.floor_seconds is None else self.our_seconds / self.floor_seconds

    @property
    def met_by_ratio(self) -> bool:
        return self.ratio >= self.case.target

    @property
    def met(self) -> bool:
        multiple = self.floor_multiple
        return self.met_by_ratio or (multiple is not None and multiple <= FLOOR_ALLOWANCE)


def run_once(contest: Contest) -> dict[str, float]:
    """Runs each side, raises unless they agree, and returns the seconds that each peer took."""
    ours = as_side(contest.ours)
    our_result = ours.unpack(ours.call())
    seconds = {}
    for name, peer in contest.peers.items():
        side = as_side(peer)
        start = time.perf_counter()
        result = side.call()
        seconds[name] = time.perf_counter() - start
        require_agreement(name, our_result, side.unpack(result), contest.tolerance)
    return seconds


def measure_speed(case: Case) -> SpeedResult:
    contest = case.setup(*case.size)
    first_seconds = run_once(contest)
    floors = floor_calls(contest)
    peers = {name: as_side(peer).call for name, peer in contest.peers.items()}
    ours = {"poprisk": as_side(contest.ours).call, **floors}
    seconds = median_seconds(ours, peers, first_seconds)
    return SpeedResult(
        case,
        our_seconds=seconds["poprisk"],
        peer_seconds={name: seconds[name] for name in peers},
        floor_seconds=min((seconds[name] for name in floors), default=None),
    )
