"""Formats the outcomes, for the terminal and for the documentation."""

import statistics
from collections.abc import Sequence

from ..peers.machine import describe_machine
from ..peers.speed import FLOOR_ALLOWANCE, SpeedResult
from ..peers.tables import markdown_table, milliseconds
from .draw import Draw
from .runner import Outcome

Timed = tuple[Draw, SpeedResult]


def outcome_lines(outcome: Outcome) -> list[str]:
    case = f"{outcome.draw.id} {outcome.draw.description}"
    lines = [f"FAILED   {case}: {problem}" for problem in outcome.problems]
    if outcome.speed:
        lines.append(timed_line(outcome.draw, outcome.speed))
    elif outcome.agreeing:
        lines.append(f"agrees   {case}: {'; '.join(outcome.agreeing)}")
    return lines


def timed_line(draw: Draw, speed: SpeedResult) -> str:
    peer, seconds = min(speed.peer_seconds.items(), key=lambda item: item[1])
    floor = "" if speed.floor_multiple is None else f", {speed.floor_multiple:.2f}x the floor"
    return (
        f"{'' if speed.met else 'MISSED':6}{speed.ratio:8.2f}x {draw.id} {draw.description}: "
        f"{milliseconds(speed.our_seconds)} ms{floor}; {peer} {milliseconds(seconds)}"
    )


def worst_first(outcomes: Sequence[Outcome]) -> list[Timed]:
    timed = [(outcome.draw, outcome.speed) for outcome in outcomes if outcome.speed]
    return sorted(timed, key=lambda case: case[1].ratio)


def verdict(timed: Sequence[Timed]) -> str:
    speeds = [speed for _, speed in timed]
    return (
        f"{sum(speed.met for speed in speeds)} of {len(speeds)} cases are at least 2x their "
        f"fastest peer or within {FLOOR_ALLOWANCE}x of the memory floor; "
        f"{sum(speed.ratio < 1 for speed in speeds)} are slower than a peer. The median ratio is "
        f"{statistics.median(speed.ratio for speed in speeds):.1f}x. "
        + describe_machine(peer for speed in speeds for peer in speed.peer_seconds)
    )


def function_table(timed: Sequence[Timed]) -> str:
    """`timed` is sorted, worst first."""
    rows = []
    for job in sorted({draw.job for draw, _ in timed}, key=str.lower):
        cases = [(draw, speed) for draw, speed in timed if draw.job == job]
        draw, worst = cases[0]
        at_floor = " (at the floor)" if worst.met and not worst.met_by_ratio else ""
        rows.append(
            {
                "function": f"`{job}`",
                "cases": str(len(cases)),
                "median": f"{statistics.median(speed.ratio for _, speed in cases):.1f}x",
                "worst": f"{worst.ratio:.2f}x{at_floor}",
                "worst case": f"`{draw.description}`",
            }
        )
    return markdown_table(rows)
